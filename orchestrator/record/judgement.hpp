#pragma once

#include "base/text.hpp"

namespace ablab {

enum class Verdict { undecided, same, better, worse };

inline bool has_moved(Verdict verdict) {
  return verdict == Verdict::better || verdict == Verdict::worse;
}

/// Whether a script that wants the change would take the verdict as a yes.
inline bool is_favourable(Verdict verdict) {
  return verdict == Verdict::better || verdict == Verdict::same;
}

/// Why a row has its verdict, or has none.
enum class Standing {
  /// Its interval is still too wide.
  open,
  decided,
  /// It is precise, and too near the margin for more time to help.
  borderline,
  /// A doubt withholds its verdict.
  doubted,
  wrong_output,
  /// Failed launches left it without a figure.
  failed,
  /// It is a control beside changed rows, or a quick check that saw nothing. It is not given the
  /// time to be decided, so no gate waits for it.
  aside,
};

/// What the judge says of a row. Nothing else can make one that has a verdict.
class Judgement {
public:
  Judgement() = default;

  Verdict verdict() const { return m_verdict; }
  Standing standing() const { return m_standing; }
  /// Why it has no verdict, as warning codes.
  const Strings& doubts() const { return m_doubts; }

private:
  friend class Judge;

  Verdict m_verdict = Verdict::undecided;
  Standing m_standing = Standing::open;
  Strings m_doubts;
};

}  // namespace ablab
