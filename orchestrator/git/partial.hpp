#pragma once

#include "git/upstream.hpp"

// These fetch the objects that the user's partial clone lacks. The objects go into ablab's own
// clone, so the user's is never written to. For any other upstream, these do nothing.

namespace ablab::git {

void provide_trees(Upstream& upstream, const Strings& trees);
/// Fetches the tree, and the content of its files outside the excluded paths.
void provide_files(Upstream& upstream, const std::string& tree, const Strings& excluded);

}  // namespace ablab::git
