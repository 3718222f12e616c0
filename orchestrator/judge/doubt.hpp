#pragma once

#include <string>
#include <vector>

#include "record/judgement.hpp"

namespace ablab {

/// The verdicts that a doubt rules out. A win is `better` or `same`, and a loss is `worse`.
enum class Forbids { nothing, win, loss, any };

/// What it takes to lift a doubt.
enum class Remedy {
  /// Nothing extra is measured for this doubt. It may still go away as more pairs come in.
  none,
  /// Only the user can fix the cause, so more timing is of no use.
  mend,
  pairs,
  whole_launches,
  layouts,
  inspection,
};

/// A reason not to believe a row yet. Checks only return doubts and never set a verdict, so adding
/// a check cannot make a verdict stronger.
struct Doubt {
  /// Identifies the warning. A doubt that only asks for more measuring has no code or sentence.
  std::string code;
  Forbids forbids = Forbids::nothing;
  std::string sentence;
  Remedy remedy = Remedy::none;

  bool rules_out(Verdict verdict) const {
    return forbids == Forbids::any || (forbids == Forbids::win && is_favourable(verdict)) ||
           (forbids == Forbids::loss && verdict == Verdict::worse);
  }

  /// Whether more measuring is expected to lift the doubt.
  bool is_provisional() const { return remedy != Remedy::none && remedy != Remedy::mend; }

  bool operator==(const Doubt&) const = default;
};

using Doubts = std::vector<Doubt>;

}  // namespace ablab
