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
/// It compares content, so a squashed or cherry-picked fix counts and a reverted one does not. If
/// later edits overwrote the fix's lines, it follows first parents back from `base` until a commit
/// gives a clear answer. It misses a commit that both undoes and rewrites those lines, unless the
/// commit's message says that it is a revert.
Presence find_fix(const Repository& repository, const CommitRange& fix, const std::string& base,
                  const std::string& tree, const Strings& excluded);

}  // namespace ablab::git
