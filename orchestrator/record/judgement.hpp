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
  /// The interval is narrow, but so near the margin that more time would not decide it.
  borderline,
  /// A doubt withholds its verdict.
  doubted,
  wrong_output,
  /// Launches failed, so the row has no figure.
  failed,
  /// The row is a control beside changed rows, or a quick check that found nothing. Such a row gets
  /// too little time for a verdict, so no pass/fail decision depends on it.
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
