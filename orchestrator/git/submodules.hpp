#pragma once

#include "git/upstream.hpp"

namespace ablab::git {

struct Submodule {
  std::string path;
  std::string commit;
  /// Null if the submodule could not be fetched; `failure` then says why.
  Upstream* upstream = nullptr;
  std::string failure;
};

/// Returns `tree` with each submodule replaced by its files, so that later steps can treat them as
/// ordinary files. Appends every submodule to `met`, including nested ones.
std::string inline_submodules(Upstreams& upstreams, Upstream& upstream, const std::string& tree,
                              const Strings& excluded, std::vector<Submodule>& met);

}  // namespace ablab::git
