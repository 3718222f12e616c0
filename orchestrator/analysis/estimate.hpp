#pragma once

#include <span>

#include "record/analysis.hpp"
#include "record/samples.hpp"
#include "stats/summary.hpp"

namespace ablab {

using Pairs = std::span<const Pair>;

/// One metric of one arm against the baseline.
struct Contrast {
  size_t arm = 0;
  size_t metric = 0;
  size_t baseline = 0;
};

/// The contrasts that decide when a cell stops.
std::vector<Contrast> speed_contrasts(const Run& run);

/// log(arm / baseline) of each pair that has both readings.
Summary log_ratios(Pairs pairs, Contrast contrast);

/// Student's interval around the mean log ratio, which misses with probability `alpha`.
///
/// Random order makes the ratios of equal arms symmetric, and for symmetric heavy tails the t
/// interval errs on the wide side. A trimmed mean would be narrower, but would call a change
/// "same" that ruins one launch in ten.
Estimate estimate(const Summary& ratios, double alpha);

/// The same, at this row's part of the table's 5% error rate: a Bonferroni share for the row,
/// of which alpha spending gives a part to the look at this count of pairs.
Estimate table_estimate(const Run& run, const Summary& ratios, size_t metric);

Verdict verdict_of(const Run& run, const Estimate& estimate, size_t metric);

inline bool has_moved(Verdict verdict) {
  return verdict == Verdict::better || verdict == Verdict::worse;
}

/// Whether a script that wants the change would take the verdict as a yes.
inline bool is_favourable(Verdict verdict) {
  return verdict == Verdict::better || verdict == Verdict::same;
}

/// Whether the interval is mostly the rounding of printed figures, which more pairs cannot narrow.
bool is_limited_by_rounding(const Run& run, Summary ratios, size_t metric);

enum class Goal { decided, decided_and_precise };

bool reaches(const Run& run, const Summary& ratios, size_t metric, Goal goal);

/// The next look at which the goal is reached if mean and spread hold; nothing if none is near.
std::optional<size_t> pairs_to_reach(const Run& run, Summary ratios, size_t metric, Goal goal);

/// The half-width that a row with this delta must reach.
double wanted_precision(const MeasureSpec& measure, double delta);

double mean_wall_s(Pairs pairs);

}  // namespace ablab
