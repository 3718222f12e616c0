#pragma once

#include "git/upstream.hpp"

namespace ablab::git {

/// Maps the path of each Git LFS file in the tree to its content in the local LFS store. The value
/// is empty if the store lacks the content. Nothing is downloaded.
NamedFiles find_lfs_files(const Upstream& upstream, const std::string& tree);

}  // namespace ablab::git
