#pragma once

// A change moves other code to new addresses, and that alone can affect the speed. So a `better` or
// `worse` row is measured again, with both arms relinked at other addresses (other "layouts"). A
// `same` row is not relinked by default, and holds only for the original binaries ("as built").

#include "judge/doubt.hpp"
#include "judge/estimate.hpp"

namespace ablab {

/// A row's log ratios. Pairs of relinked binaries are included if they agree with the other pairs.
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
