#pragma once

// Checks that a row has been measured enough, and by a method that works here.

#include "judge/doubt.hpp"
#include "judge/estimate.hpp"

namespace ablab {

/// A verdict takes measure.min_pairs, unless its whole interval is a large effect.
Doubts check_pairs(const Evidence& evidence, const Summary& ratios, Contrast contrast);

/// Until a cell is inspected, its output may be unknown and its layouts cannot be tried.
Doubts check_inspected(const Evidence& evidence, const Summary& ratios, Contrast contrast);

/// A control that moves shows that the method fails, in every row.
Doubts check_control(const Evidence& evidence, Contrast contrast);

}  // namespace ablab
