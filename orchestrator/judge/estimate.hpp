#pragma once

#include "judge/evidence.hpp"

namespace ablab {

/// Student's interval around the mean log ratio. It misses the true mean with probability `alpha`.
///
/// Outliers are kept, because a rare slow launch may be a real effect of the change. Outliers from
/// noise are harmless: the arms run in random order, so they only widen the interval.
Estimate estimate(const Summary& ratios, double alpha);

/// Like estimate(), with `alpha` set to this row's share of the table's error rate.
///
/// A row is tested after every pair. That needs no correction if the row stops at a fixed interval
/// width (Chow and Robbins, 1965). A row that stops earlier gets a smaller `alpha`: see Look.
Estimate table_estimate(const Evidence& evidence, const Summary& ratios, Contrast contrast);

/// The verdict from the interval alone, before any doubts are applied.
Verdict verdict_of(const Run& run, const Estimate& estimate, size_t metric);
Verdict verdict_of(const Estimate& estimate, double margin, Better better);

bool is_large_effect(const MeasureSpec& measure, double log_ratio);

/// The smallest absolute log ratio in the interval; 0 if the interval includes zero or is missing.
double least_effect(const Estimate& estimate);

/// Whether the arms seem to differ by more than measure.margin. This is a hint, not a verdict.
bool looks_moved(const MeasureSpec& measure, const Summary& ratios,
                 double alpha = Policy::k_hint_alpha);

double half_width_of(const Estimate& estimate);

/// The largest half-width at which an estimate of `delta` counts as precise by default.
double default_precision(const MeasureSpec& measure, double delta);

}  // namespace ablab
