#pragma once

#include <string>
#include <vector>

#include "record/judgement.hpp"

namespace ablab {

/// A win is `better` or `same`, and a loss is `worse`.
enum class Forbids { nothing, win, loss, any };

enum class Remedy {
  /// It stands as it is, though later launches may change that.
  none,
  /// Only the user can lift it, so timing is of no use.
  mend,
  pairs,
  whole_launches,
  layouts,
  inspection,
};

/// A check's reason not to believe a row yet. A check returns doubts and sets nothing, so one more
/// check can only weaken a verdict.
struct Doubt {
  /// That of its warning. Empty, like the sentence, if it only asks for its remedy.
  std::string code;
  Forbids forbids = Forbids::nothing;
  std::string sentence;
  Remedy remedy = Remedy::none;

  bool rules_out(Verdict verdict) const {
    return forbids == Forbids::any || (forbids == Forbids::win && is_favourable(verdict)) ||
           (forbids == Forbids::loss && verdict == Verdict::worse);
  }

  /// Whether measuring on is expected to lift it.
  bool is_provisional() const { return remedy != Remedy::none && remedy != Remedy::mend; }

  bool operator==(const Doubt&) const = default;
};

using Doubts = std::vector<Doubt>;

}  // namespace ablab
