#pragma once

#include "git/upstream.hpp"

namespace ablab::git {

/// By path, the files that the tree keeps in Git LFS. Each gives its content in a local upstream's
/// store, or an empty path if that lacks it.
NamedFiles find_lfs_files(const Upstream& upstream, const std::string& tree);

}  // namespace ablab::git
