#pragma once

#include <set>

#include "base/observer.hpp"
#include "git/local_repository.hpp"
#include "record/run.hpp"

namespace ablab::git {

/// A change, as the commits before and after it.
struct CommitRange {
  std::string from;
  std::string to;
};

struct Remote {
  std::string name;
  std::string url;
  /// The local repository in which this remote is configured.
  LocalRepository holder;
  Refs refs;
  /// False if the remote could not be reached. `refs` then holds what was last fetched.
  bool rechecked = true;
  /// The refspecs that were already fetched, each with its options.
  std::set<std::string> downloaded;
};

/// A URL without credentials, or a local repository's name without its path.
std::string label_of(const std::string& url);

std::string without_credentials(const std::string& url);

/// A repository that sources come from, together with ablab's own clone of it. ablab makes its
/// commits in the clone. The clone of a local repository reads that repository's objects in place.
class Upstream {
public:
  Upstream(std::string url, const fs::path& clones, Observer& observer);

  const std::string& url() const { return m_url; }
  const Repository& clone() const { return m_clone; }
  /// The user's own repository; nothing if the upstream is not on this machine.
  const std::optional<LocalRepository>& local() const { return m_local; }
  /// The repository in which refs are looked up: the user's own if there is one, or else the clone.
  const LocalRepository& names() const { return m_local ? *m_local : m_fetched; }
  std::string label() const { return label_of(m_url); }
  const Warnings& warnings() const { return m_warnings; }

  /// Resolves a tag, branch or id to a commit. An empty `ref` means the default branch.
  std::string resolve(const std::string& ref);
  /// Resolves a change that is written as a commit, A..B or pr/N.
  CommitRange resolve_change(const std::string& target);
  bool is_branch(const std::string& name) const;
  bool is_on_a_local_ref(const std::string& commit) const;
  Refs tags() const { return names().refs("refs/tags/"); }

  /// The remotes of a local repository, `upstream` and `origin` first. For a repository that is not
  /// local, the only remote is its URL. The first call asks each remote for its refs.
  std::vector<Remote>& remotes();
  /// The original project's remote (the first of remotes()) and the user's fork (`origin`).
  std::vector<Remote*> home_remotes();
  /// Adds `url`, the project that this one was forked from, as a remote. Does nothing if an
  /// existing remote already has the pull request.
  void add_parent_for(const std::string& pull, const std::string& url);
  /// The tip of the default branch on each of home_remotes(). Falls back on the local branch.
  Strings default_branches();
  /// The merge base of `tip` and `others`. Deepens a shallow clone if needed to find the base.
  std::optional<std::string> find_parting(const std::string& tip, const Strings& others);
  /// Fetches the remote's refs that match `glob`, if the clone lacks any of their commits.
  void complete_history(Remote& remote, const std::string& glob);
  /// Gets trees or files that a partial clone lacks.
  void download_objects(const Strings& ids);

private:
  /// If the fetch fails, this adds a warning and falls back on the refs that were last fetched.
  void download(Remote& remote, const std::string& refspec, const Strings& options = {});
  void ask(Remote& remote);
  std::optional<std::string> default_branch_of(Remote& remote);
  Remote* remote_with_pull(const std::string& number);
  std::optional<std::string> find(const std::string& ref) const;
  void fall_back_on_known_refs(Remote& remote, const std::exception& error);
  std::optional<CommitRange> find_merge(const std::string& number,
                                        const std::optional<std::string>& head,
                                        const Strings& tips) const;
  CommitRange resolve_pull(const std::string& number);

  std::string m_url;
  Observer& m_observer;
  std::optional<LocalRepository> m_local;
  Repository m_clone;
  /// The clone's refs.
  LocalRepository m_fetched;
  std::optional<std::vector<Remote>> m_remotes;
  Warnings m_warnings;
};

/// One Upstream for each URL, so that no remote is asked twice.
class Upstreams {
public:
  Upstreams(fs::path clones, Observer& observer)
      : m_clones(std::move(clones)), m_observer(observer) {}

  Upstream& at(const std::string& url) {
    return m_upstreams.try_emplace(url, url, m_clones, m_observer).first->second;
  }
  Warnings warnings() const;

private:
  fs::path m_clones;
  Observer& m_observer;
  std::map<std::string, Upstream> m_upstreams;
};

}  // namespace ablab::git
