#pragma once

#include "git/repository.hpp"

namespace ablab::git {

/// The commits from `oldest`, which must be an ancestor, to `newest`, each a parent of the next.
/// It follows first parents, except at a merge that alone leads to `oldest`.
std::vector<Commit> line_between(const Repository& repository, const std::string& oldest,
                                 const std::string& newest);

/// A commit is its own ancestor.
bool is_ancestor(const Repository& repository, const std::string& older, const std::string& newer);

}  // namespace ablab::git
