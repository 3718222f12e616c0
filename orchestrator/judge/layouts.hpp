#pragma once

// A change moves the code after it, and that alone can change the speed. A row that has moved as
// built is therefore measured again, on fresh pairs, with both arms linked in other layouts.

#include "judge/doubt.hpp"
#include "judge/estimate.hpp"

namespace ablab {

/// The log ratios that a row rests on: those as built, and those of other layouts if they agree.
Summary row_ratios(const Evidence& evidence, Contrast contrast);

/// The layout for the cell's next relinked pair.
size_t next_layout(const Evidence& evidence);

struct LayoutCheck {
  /// The estimate that holds across layouts, or the row's own if none does.
  Estimate estimate;
  /// As in Row.
  size_t layouts = 1;
  std::optional<Estimate> as_built;
  std::optional<Estimate> across_layouts;
  Doubts doubts;
};

/// `ratios` are those of row_ratios().
LayoutCheck check_layouts(const Evidence& evidence, const Summary& ratios, Contrast contrast);

}  // namespace ablab
