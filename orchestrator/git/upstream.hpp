#pragma once

#include <set>

#include "base/observer.hpp"
#include "git/local_repository.hpp"
#include "record/run.hpp"

namespace ablab::git {

/// A change as the two commits that it leads from and to.
struct CommitRange {
  std::string from;
  std::string to;
};

struct Remote {
  std::string name;
  std::string url;
  /// The repository whose remote it is.
  LocalRepository holder;
  Refs refs;
  /// If not, `refs` holds what was last known.
  bool rechecked = true;
  /// The refspecs that have been asked for, each with its options.
  std::set<std::string> downloaded;
};

/// A URL without credentials, or a local repository's name without its path.
std::string label_of(const std::string& url);

std::string without_credentials(const std::string& url);

/// A repository that arms are made from, and ablab's own clone of it, where they are made.
/// A local upstream's clone borrows its objects, and copies none.
class Upstream {
public:
  Upstream(std::string url, const fs::path& clones, Observer& observer);

  const std::string& url() const { return m_url; }
  const Repository& clone() const { return m_clone; }
  /// The user's own repository, if the upstream is one.
  const std::optional<LocalRepository>& local() const { return m_local; }
  /// Where refs are looked up: in that, or else in the clone.
  const LocalRepository& names() const { return m_local ? *m_local : m_fetched; }
  std::string label() const { return label_of(m_url); }
  const Warnings& warnings() const { return m_warnings; }

  /// The commit of a tag, branch or id; for an empty `ref`, of the default branch.
  std::string resolve(const std::string& ref);
  /// For a commit, A..B or pr/N.
  CommitRange resolve_change(const std::string& target);
  bool is_branch(const std::string& name) const;
  bool is_on_a_local_ref(const std::string& commit) const;
  Refs tags() const { return names().refs("refs/tags/"); }

  /// The URL itself, or a local repository's remotes with `upstream` and `origin` first. Each is
  /// asked once.
  std::vector<Remote>& remotes();
  /// Those that are the project's or the user's fork: `upstream` and `origin`, or else the first.
  std::vector<Remote*> home_remotes();
  /// Adds the project that the remotes may be forks of, unless one of them has this pull request.
  void add_parent_for(const std::string& pull, const std::string& url);
  /// The newest commits of their default branches, or of the repository's own if it has no remote.
  Strings default_branches();
  /// The newest commit before `tip` that the others have too. A shallow history is completed for
  /// it.
  std::optional<std::string> find_parting(const std::string& tip, const Strings& others);
  /// Gets the history of those of a remote's refs that fit the glob, unless the clone has it.
  void complete_history(Remote& remote, const std::string& glob);
  /// Gets trees or files that a partial clone lacks.
  void download_objects(const Strings& ids);

private:
  /// A failure is only a warning, and the last fetch's answer stands.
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
