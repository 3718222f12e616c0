#pragma once

#include "base/observer.hpp"
#include "git/repository.hpp"
#include "record/run.hpp"

namespace ablab::git {

/// A change as the two commits that it leads from and to.
struct CommitRange {
  std::string from;
  std::string to;
};

/// A repository that arms are made from, and ablab's own clone of it, where they are made.
/// A local upstream's clone borrows its objects, and copies none.
class Upstream {
public:
  Upstream(std::string url, const fs::path& clones, Observer& observer);

  const Repository& clone() const { return m_clone; }
  /// The URL without credentials, or a local repository's name.
  std::string label() const;
  const Warnings& warnings() const { return m_warnings; }

  /// The commit of a tag, branch or id; for an empty `ref`, of the default branch. Known tags and
  /// ids need no network. Branches move, so the remote is asked for them.
  std::string resolve(const std::string& ref);
  /// For a commit, A..B or pr/N.
  CommitRange resolve_change(const std::string& target);
  bool is_branch(const std::string& name) const;

private:
  std::optional<std::string> find(const std::string& ref) const;
  /// A failure is only a warning if `known`: the last fetch's answer can then stand.
  void refresh(const Strings& refspecs, bool known);
  std::optional<std::string> pull_head(const std::string& number);
  std::optional<CommitRange> find_merge(const std::string& number,
                                        const std::optional<std::string>& head) const;
  CommitRange resolve_pull(const std::string& number);

  std::string m_url;
  Observer& m_observer;
  std::optional<Repository> m_local;
  Repository m_clone;
  std::vector<Strings> m_refreshed;
  Warnings m_warnings;
};

std::string without_credentials(const std::string& url);

}  // namespace ablab::git
