#pragma once

#include "git/repository.hpp"
#include "record/experiment.hpp"

namespace ablab::git {

/// The tree after applying or reverting a patch file, leaving out what it does to excluded paths.
/// Returns `tree` itself if that has been done already. Throws a OperationError that names the file
/// and hunk of a conflict.
std::string patch_tree(const Repository& repository, const std::string& tree, const Change& change,
                       const Strings& excluded);

}  // namespace ablab::git
