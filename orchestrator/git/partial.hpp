#pragma once

#include "git/upstream.hpp"

// What a partial local clone lacks is fetched into ablab's own, so that the user's is not written
// to. Neither function does anything for another kind of upstream.

namespace ablab::git {

void provide_trees(Upstream& upstream, const Strings& trees);
/// The tree, and its files outside the excluded paths.
void provide_files(Upstream& upstream, const std::string& tree, const Strings& excluded);

}  // namespace ablab::git
