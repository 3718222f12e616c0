#pragma once

#include "judge/evidence.hpp"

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
Estimate table_estimate(const Evidence& evidence, const Summary& ratios, Contrast contrast);

/// What the interval says before any doubt is heard.
Verdict verdict_of(const Run& run, const Estimate& estimate, size_t metric);
Verdict verdict_of(const Estimate& estimate, double margin, Better better);

bool is_large_effect(const MeasureSpec& measure, double log_ratio);

/// The size of the smallest log ratio in the interval; 0 if it holds zero, or there is none.
double least_effect(const Estimate& estimate);

/// Whether the ratios hint at an effect beyond the margin, which is then worth more pairs.
bool looks_moved(const MeasureSpec& measure, const Summary& ratios,
                 double alpha = Policy::k_hint_alpha);

double half_width_of(const Estimate& estimate);

/// The half-width within which a row with this delta is precise, unless the user asks for another.
double default_precision(const MeasureSpec& measure, double delta);

}  // namespace ablab
