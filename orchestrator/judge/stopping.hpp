#pragma once

// When a row has had enough pairs, and how many more it would need.

#include "judge/estimate.hpp"

namespace ablab {

/// Whether a row is too close to call: its interval is narrow, but lies at the border between
/// `same` and a real change (measure.margin).
bool is_on_margin(const Evidence& evidence, Summary ratios, Contrast contrast);

/// Whether the interval is as narrow as required, whatever its verdict.
bool is_precise(const MeasureSpec& measure, const Estimate& estimate);

bool wants_more_pairs(const Evidence& evidence, const Summary& ratios, Contrast contrast);

enum class Goal { decided, finished };

/// The further measuring time needed to reach the goal, if the mean and the spread stay as they
/// are. Returns nothing if that would take a million pairs.
std::optional<double> seconds_to_reach(const Evidence& evidence, Summary ratios, Contrast contrast,
                                       Goal goal);

}  // namespace ablab
