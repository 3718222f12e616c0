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
/// File contents are compared, so a squashed or cherry-picked fix counts and a reverted fix does
/// not. If the fix's lines were rewritten later, the search goes back through the first parents of
/// `base`. A revert that also rewrites those lines is recognised only by its commit message.
Presence find_fix(const Repository& repository, const CommitRange& fix, const std::string& base,
                  const std::string& tree, const Strings& excluded);

}  // namespace ablab::git
