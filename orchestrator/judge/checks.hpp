#pragma once

// Checks that a row has been measured enough, and that no control shows a false difference.

#include "judge/doubt.hpp"
#include "judge/estimate.hpp"

namespace ablab {

/// A verdict needs measure.min_pairs pairs, or fewer if the whole interval shows a large effect.
Doubts check_pairs(const Evidence& evidence, const Summary& ratios, Contrast contrast);

/// Withholds a verdict that could be overturned by the cell's pending inspection. The inspection
/// compares the arms' output, and finds out whether the code can be relinked.
Doubts check_inspected(const Evidence& evidence, const Summary& ratios, Contrast contrast);

/// A control runs the same binary in both arms. If it shows a difference, no row can be trusted.
Doubts check_control(const Evidence& evidence, Contrast contrast);

}  // namespace ablab
