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

/// A repository that the arms' sources come from, and ablab's own clone of it, which holds the
/// arms' commits. The clone of a local repository shares its objects instead of copying them.
class Upstream {
public:
  Upstream(std::string url, const fs::path& clones, Observer& observer);

  const std::string& url() const { return m_url; }
  const Repository& clone() const { return m_clone; }
  /// The user's own repository, if the upstream is one.
  const std::optional<LocalRepository>& local() const { return m_local; }
  /// The repository in which refs are looked up: the user's own if there is one, or else the clone.
  const LocalRepository& names() const { return m_local ? *m_local : m_fetched; }
  std::string label() const { return label_of(m_url); }
  const Warnings& warnings() const { return m_warnings; }

  /// The commit of a tag, branch or id; for an empty `ref`, of the default branch.
  std::string resolve(const std::string& ref);
  /// Resolves a change that is written as a commit, A..B or pr/N.
  CommitRange resolve_change(const std::string& target);
  bool is_branch(const std::string& name) const;
  bool is_on_a_local_ref(const std::string& commit) const;
  Refs tags() const { return names().refs("refs/tags/"); }

  /// A local repository's remotes, with `upstream` and `origin` first, or else the URL as the only
  /// remote. The first call fetches each remote's list of refs.
  std::vector<Remote>& remotes();
  /// The remotes of the project and of the user's fork: the first of remotes(), and `origin`.
  std::vector<Remote*> home_remotes();
  /// If no remote has the pull request, adds `url` (the original project of a fork) as a remote.
  void add_parent_for(const std::string& pull, const std::string& url);
  /// The tips of the default branches of home_remotes(), or else of the repository's own.
  Strings default_branches();
  /// The merge base of `tip` and `others`. Fetches the full history if a shallow clone lacks it.
  std::optional<std::string> find_parting(const std::string& tip, const Strings& others);
  /// Fetches the history of the remote's refs that match `glob`, unless the clone has it.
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
