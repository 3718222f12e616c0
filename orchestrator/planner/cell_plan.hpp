#pragma once

#include "judge/judge.hpp"

namespace ablab {

/// The pair that serves a cell's needs next. A pure function of the samples.
struct CellPlan {
  /// Nothing when the cell is finished.
  std::optional<PairKind> next;
  /// Set when the cell must give up interleaving now.
  std::string fallback;
  /// As Pair::layout.
  size_t layout = 0;
  bool is_probe = false;
};

CellPlan plan_cell(const Evidence& evidence, const Needs& needs);

/// The metrics that the cell's next pair should read, in this layout.
std::vector<size_t> metrics_to_read(const Evidence& evidence, const Needs& needs, size_t layout);

/// Whether a control has the pairs that show the noise, and no sign that its arms differ.
bool has_shown_the_noise(const Evidence& evidence);

/// If its mean and spread hold.
double seconds_to_finish(const Evidence& evidence);

}  // namespace ablab
