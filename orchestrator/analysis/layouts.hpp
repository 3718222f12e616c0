#pragma once

#include "analysis/estimate.hpp"

// A change moves the code after it, and that alone can change the speed. A row that has moved as
// built is therefore measured again, on fresh pairs, with both arms linked in other layouts.

namespace ablab {

/// The layouts of a block put each function at every place in a cache line once, so alignment
/// cancels in the block's mean.
constexpr size_t k_layouts_in_block = 4;

/// The log ratios that a row rests on: those as built, and those of other layouts if they agree.
Summary row_ratios(const MeasuredCell& measured, Contrast contrast);

/// The layout for the cell's next pair; 0 if its rows need no other layout now.
size_t next_layout(const MeasuredCell& measured);

/// Gives a row the verdict and the interval that hold across layouts, or takes its verdict away.
void review_layouts(const MeasuredCell& measured, Row& row, Warnings& warnings);

}  // namespace ablab
