#pragma once

#include "analysis/measured_cell.hpp"

namespace ablab {

/// Student's interval around the mean log ratio, which misses with probability `alpha`.
///
/// Random order makes the ratios of equal arms symmetric, and for symmetric heavy tails the t
/// interval errs on the wide side. A trimmed mean would be narrower, but would call a change
/// "same" that ruins one launch in ten.
Estimate estimate(const Summary& ratios, double alpha);

/// The same, at this row's part of the table's error rate.
///
/// A row stops when its interval is narrow, whatever its mean, so that interval needs no correction
/// for repeated looks (a fixed-width interval; Chow and Robbins, 1965). One that is not yet narrow
/// may have been picked by somebody who watched it, and gets only its look's share.
Estimate table_estimate(const MeasuredCell& measured, const Summary& ratios, Contrast contrast);

Verdict verdict_of(const Run& run, const Estimate& estimate, size_t metric);

inline bool has_moved(Verdict verdict) {
  return verdict == Verdict::better || verdict == Verdict::worse;
}

/// Whether a script that wants the change would take the verdict as a yes.
inline bool is_favourable(Verdict verdict) {
  return verdict == Verdict::better || verdict == Verdict::same;
}

bool is_large_effect(const MeasureSpec& measure, double log_ratio);

/// Whether a row is precise, yet so near the margin that more pairs might never decide it.
bool is_on_margin(const MeasuredCell& measured, const Estimate& estimate, size_t metric);

/// Whether the interval is mostly the rounding of printed figures, which more pairs cannot narrow.
bool is_limited_by_rounding(const MeasuredCell& measured, Summary ratios, Contrast contrast);

enum class Goal { decided, decided_and_precise };

/// A row on the margin reaches either goal.
bool reaches(const MeasuredCell& measured, const Summary& ratios, Contrast contrast, Goal goal);

/// The number of pairs at the first look that would reach the goal if the mean and spread held.
/// Nothing if that would take a million pairs.
std::optional<size_t> pairs_to_reach(const MeasuredCell& measured, Summary ratios,
                                     Contrast contrast, Goal goal);

/// The half-width that a row with this delta must reach.
double wanted_precision(const MeasureSpec& measure, double delta);

}  // namespace ablab
