#pragma once

// A change shifts later code to other addresses, which alone can change the speed. So a `better` or
// `worse` row is measured again, with both arms linked in other layouts. By default a `same` row is
// not, so that verdict holds only for the original binaries ("as built").

#include "judge/doubt.hpp"
#include "judge/estimate.hpp"

namespace ablab {

/// A row's log ratios. Pairs in other link layouts are included if they agree with the original.
Summary row_ratios(const Evidence& evidence, Contrast contrast);

/// The layout for the cell's next relinked pair.
size_t next_layout(const Evidence& evidence);

struct LayoutCheck {
  /// The estimate that other layouts confirm, or else the row's original estimate.
  Estimate estimate;
  /// These three fill the Row fields of the same names.
  size_t layouts = 1;
  std::optional<Estimate> as_built;
  std::optional<Estimate> across_layouts;
  Doubts doubts;
};

/// `ratios` must come from row_ratios().
LayoutCheck check_layouts(const Evidence& evidence, const Summary& ratios, Contrast contrast);

}  // namespace ablab
