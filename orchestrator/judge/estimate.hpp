#pragma once

#include "judge/evidence.hpp"

namespace ablab {

/// Student's interval around the mean log ratio, which misses with probability `alpha`.
///
/// Random order makes the ratios of equal arms symmetric, and for symmetric heavy tails the t
/// interval errs on the wide side. A trimmed mean would be narrower, but would call a change
/// "same" that ruins one launch in ten.
Estimate estimate(const Summary& ratios, double alpha);

/// Like estimate(), at this row's share of the table's error rate.
///
/// A row stops when its interval is narrow, whatever its mean, so that interval needs no correction
/// for repeated looks (a fixed-width interval; Chow and Robbins, 1965). A wider interval may come
/// from a user who stopped the run on seeing it, so it gets only its Look's share of the error
/// rate.
Estimate table_estimate(const Evidence& evidence, const Summary& ratios, Contrast contrast);

/// The verdict from the interval alone, before any doubts are applied.
Verdict verdict_of(const Run& run, const Estimate& estimate, size_t metric);
Verdict verdict_of(const Estimate& estimate, double margin, Better better);

bool is_large_effect(const MeasureSpec& measure, double log_ratio);

/// The smallest absolute log ratio in the interval; 0 if the interval includes zero or is missing.
double least_effect(const Estimate& estimate);

/// Whether the ratios hint at an effect beyond the margin, which is then worth more pairs.
bool looks_moved(const MeasureSpec& measure, const Summary& ratios,
                 double alpha = Policy::k_hint_alpha);

double half_width_of(const Estimate& estimate);

/// The half-width within which a row with this delta is precise, unless the user asks for another.
double default_precision(const MeasureSpec& measure, double delta);

}  // namespace ablab
