#pragma once

#include "git/repository.hpp"
#include "record/experiment.hpp"

namespace ablab::git {

/// Applies or reverts a patch file, skipping excluded paths, and returns the new tree. Returns
/// `tree` itself if the patch is already applied (or reverted). On a conflict, throws an
/// OperationError that names the file and hunk.
std::string patch_tree(const Repository& repository, const std::string& tree, const Change& change,
                       const Strings& excluded);

}  // namespace ablab::git
