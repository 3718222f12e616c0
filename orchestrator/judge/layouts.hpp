#pragma once

// A change shifts the code after it to other addresses, and that alone can change the speed.
// Controls cannot show this, as their code stays in place. So a row that is `better` or `worse` as
// built is measured again, on fresh pairs, with both arms linked in other layouts. By default,
// `same` describes only the arms as built.

#include "judge/doubt.hpp"
#include "judge/estimate.hpp"

namespace ablab {

/// The log ratios behind a row: those measured as built, plus those of other layouts if they agree.
Summary row_ratios(const Evidence& evidence, Contrast contrast);

/// The layout for the cell's next relinked pair.
size_t next_layout(const Evidence& evidence);

struct LayoutCheck {
  /// The estimate that holds across layouts, or the row's own if none does.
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
