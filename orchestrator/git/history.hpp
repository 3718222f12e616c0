#pragma once

#include <functional>
#include <set>

#include "git/repository.hpp"

// These walks end quietly where a shallow clone does.

namespace ablab::git {

/// Asks about the tips and their ancestors, newest first, and gives the first that is wanted.
std::optional<std::string> find_commit(const Repository& repository, const Strings& tips,
                                       const std::function<bool(const Commit&)>& is_wanted);

/// Whether `commit` is one of the tips or an ancestor of one.
bool is_reachable(const Repository& repository, const std::string& commit, const Strings& tips);

/// The names of the tags on the newest commit that has any, from `commit` back.
Strings nearest_tags(const Repository& repository, const std::string& commit, const Refs& tags);

/// The tips and all their ancestors.
std::set<std::string> history_of(const Repository& repository, const Strings& tips);

/// The history of `commit` without that of the tips, newest first.
std::vector<Commit> commits_between(const Repository& repository, const Strings& tips,
                                    const std::string& commit);

/// The newest commit in the history of `commit` that is in that of the tips too.
std::optional<std::string> merge_base(const Repository& repository, const std::string& commit,
                                      const Strings& tips);

/// The commits from `oldest`, which must be an ancestor, to `newest`, each a parent of the next.
/// It follows first parents, except at a merge that alone leads to `oldest`.
std::vector<Commit> line_between(const Repository& repository, const std::string& oldest,
                                 const std::string& newest);

}  // namespace ablab::git
