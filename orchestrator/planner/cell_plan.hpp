#pragma once

#include "judge/judge.hpp"

namespace ablab {

/// Which pair a cell should take next. The plan is a pure function of the samples.
struct CellPlan {
  /// Nothing when the cell is finished.
  std::optional<PairKind> next;
  /// If not empty, the cell must give up interleaving now, for this reason.
  std::string fallback;
  /// See Pair::layout.
  size_t layout = 0;
  bool is_probe = false;
};

CellPlan plan_cell(const Evidence& evidence, const Needs& needs);

/// The metrics that the cell's next pair should read, in this layout.
std::vector<size_t> metrics_to_read(const Evidence& evidence, const Needs& needs, size_t layout);

/// Whether the cell has enough pairs to show how noisy it is, and no sign that its arms differ.
bool has_shown_the_noise(const Evidence& evidence);

/// The time that the cell still needs, if its mean and spread stay as they are.
double seconds_to_finish(const Evidence& evidence);

}  // namespace ablab
