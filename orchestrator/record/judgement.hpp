#pragma once

#include "base/text.hpp"

namespace ablab {

enum class Verdict { undecided, same, better, worse };

inline bool has_moved(Verdict verdict) {
  return verdict == Verdict::better || verdict == Verdict::worse;
}

/// Whether the verdict is a win: `better` or `same`.
inline bool is_favourable(Verdict verdict) {
  return verdict == Verdict::better || verdict == Verdict::same;
}

/// Why a row has its verdict, or has none.
enum class Standing {
  /// Its interval is still too wide.
  open,
  decided,
  /// Too close to call: the interval is narrow, but lies at the border between `same` and a change.
  borderline,
  /// The verdict is withheld for a reason listed in doubts().
  doubted,
  wrong_output,
  /// Launches failed, so the row has no figure.
  failed,
  /// The row is measured too briefly for a verdict, and does not affect pass or fail. It is either
  /// a control (identical code in both arms) or a quick check that found nothing.
  aside,
};

/// A row's verdict and the reasons for it. Only Judge can create a Judgement that has a verdict.
class Judgement {
public:
  Judgement() = default;

  Verdict verdict() const { return m_verdict; }
  Standing standing() const { return m_standing; }
  /// Why the row has no verdict, as warning codes.
  const Strings& doubts() const { return m_doubts; }

private:
  friend class Judge;

  Verdict m_verdict = Verdict::undecided;
  Standing m_standing = Standing::open;
  Strings m_doubts;
};

}  // namespace ablab
