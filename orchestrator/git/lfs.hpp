#pragma once

#include "git/upstream.hpp"

namespace ablab::git {

/// Maps each Git LFS file of the tree to the file that holds its content in the local upstream's
/// LFS store, or to an empty path if the store lacks it. Nothing is downloaded.
NamedFiles find_lfs_files(const Upstream& upstream, const std::string& tree);

}  // namespace ablab::git
