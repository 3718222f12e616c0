#pragma once

#include "analysis/measured_cell.hpp"

namespace ablab {

/// What one cell needs next. A pure function of the samples.
struct CellPlan {
  /// Nothing when the cell is finished.
  std::optional<PairKind> next;
  /// Set when the cell must give up turns now.
  std::string fallback;
  /// As Pair::layout.
  size_t layout = 0;
};

CellPlan plan_cell(const MeasuredCell& measured);

/// Whether a control has the pairs that show the noise, and no sign that its arms differ.
bool has_shown_the_noise(const MeasuredCell& measured);

/// Whether all its rows are as narrow as they must be, whatever their verdicts.
bool is_precise(const MeasuredCell& measured);

/// If its mean and spread hold.
double seconds_to_finish(const MeasuredCell& measured);

}  // namespace ablab
