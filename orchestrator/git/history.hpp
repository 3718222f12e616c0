#pragma once

#include <functional>
#include <set>

#include "git/repository.hpp"

// In a shallow clone, these functions stop without an error where the history is cut off.

namespace ablab::git {

/// Returns the newest commit that `is_wanted` accepts, among the tips and their ancestors.
std::optional<std::string> find_commit(const Repository& repository, const Strings& tips,
                                       const std::function<bool(const Commit&)>& is_wanted);

/// Whether `commit` is one of the tips or an ancestor of one.
bool is_reachable(const Repository& repository, const std::string& commit, const Strings& tips);

/// The tags of the newest tagged commit in the history of `commit`.
Strings nearest_tags(const Repository& repository, const std::string& commit, const Refs& tags);

/// The tips and all their ancestors.
std::set<std::string> history_of(const Repository& repository, const Strings& tips);

/// The commits that are reachable from `commit` but not from the tips, newest first.
std::vector<Commit> commits_between(const Repository& repository, const Strings& tips,
                                    const std::string& commit);

/// The newest commit that is reachable both from `commit` and from one of the tips.
std::optional<std::string> merge_base(const Repository& repository, const std::string& commit,
                                      const Strings& tips);

/// The chain of commits from the ancestor `oldest` to `newest`. Each commit is a parent of the
/// next. At a merge, the chain follows the first of the parents that lead to `oldest`.
std::vector<Commit> line_between(const Repository& repository, const std::string& oldest,
                                 const std::string& newest);

}  // namespace ablab::git
