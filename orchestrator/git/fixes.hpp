#pragma once

#include "git/upstream.hpp"

namespace ablab::git {

struct Presence {
  bool contained = false;
  /// Why the fix is missing, as in "it was undone again".
  std::string reason;
};

/// Whether `tree`, which was made from the commit `base`, contains the fix.
///
/// File contents decide, so a cherry-picked fix counts and a reverted fix does not. If the contents
/// are inconclusive, the ancestors of `base` and their commit messages are checked, newest first.
Presence find_fix(const Repository& repository, const CommitRange& fix, const std::string& base,
                  const std::string& tree, const Strings& excluded);

}  // namespace ablab::git
