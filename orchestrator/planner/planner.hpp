#pragma once

#include "planner/pair_plan.hpp"

namespace ablab {

/// What one cell needs next. A pure function of its samples.
struct CellPlan {
  /// Nothing when the cell is finished.
  std::optional<PairKind> next;
  /// Set when the cell must give up turns now.
  std::string fallback;
};

CellPlan plan_cell(const Run& run, size_t cell, const CellSamples& samples);

/// Decides which pair to take next, from nothing but the samples so far. It launches nothing, so
/// that real runs, resumed runs and simulations all go through it.
class Planner {
public:
  Planner(const Run& run, Samples samples);

  /// Nothing when every cell is finished or the budget is spent.
  std::optional<PairPlan> next_pair() const;
  /// Returns the reason if this pair makes its cell give up turns, for the caller to store.
  std::optional<std::string> add(Pair pair);

  const Samples& samples() const { return m_samples; }
  double spent_s() const;
  size_t finished_cells() const;
  /// If each cell's mean and spread hold; nothing until all have been warmed up.
  std::optional<double> seconds_left() const;

private:
  std::vector<size_t> open_cells() const;

  const Run& m_run;
  Samples m_samples;
  std::vector<std::optional<PairKind>> m_next;
  std::vector<double> m_spent_s;
};

}  // namespace ablab
