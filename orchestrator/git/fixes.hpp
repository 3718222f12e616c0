#pragma once

#include "git/upstream.hpp"

namespace ablab::git {

struct Presence {
  bool contained = false;
  /// Why not, as in "it was undone again".
  std::string reason;
};

/// Whether `tree`, which was made from the commit `base`, has the fix.
///
/// Content decides, so a squashed or cherry-picked fix counts and a reverted one does not. Where
/// later edits have overwritten the fix's lines, the newest commit of the base's history in which
/// they can be told decides.
Presence find_fix(const Repository& repository, const CommitRange& fix, const std::string& base,
                  const std::string& tree, const Strings& excluded);

}  // namespace ablab::git
