#pragma once

#include "git/upstream.hpp"

// These functions fetch objects that the user's partial clone lacks. The objects are stored in
// ablab's own clone. If the upstream is not a partial clone, the functions do nothing.

namespace ablab::git {

void provide_trees(Upstream& upstream, const Strings& trees);
/// Fetches the tree, and the content of its files outside the excluded paths.
void provide_files(Upstream& upstream, const std::string& tree, const Strings& excluded);

}  // namespace ablab::git
