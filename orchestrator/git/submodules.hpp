#pragma once

#include "git/upstream.hpp"

namespace ablab::git {

struct Submodule {
  std::string path;
  std::string commit;
  /// Null if it could not be had, and `failure` then says why.
  Upstream* upstream = nullptr;
  std::string failure;
};

/// `tree` with each submodule's own tree in the place of its link, so that diffs, patches, build
/// keys and worktrees need know nothing of submodules. Those that are met are added to `met`.
std::string inline_submodules(Upstreams& upstreams, Upstream& upstream, const std::string& tree,
                              const Strings& excluded, std::vector<Submodule>& met);

}  // namespace ablab::git
