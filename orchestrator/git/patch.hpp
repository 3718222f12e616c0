#pragma once

#include "git/repository.hpp"
#include "record/experiment.hpp"

namespace ablab::git {

/// Applies or reverts a patch file, except in excluded paths, and returns the new tree. Returns
/// `tree` itself if it is already in that state. Throws an OperationError that names the file and
/// hunk of a conflict.
std::string patch_tree(const Repository& repository, const std::string& tree, const Change& change,
                       const Strings& excluded);

}  // namespace ablab::git
