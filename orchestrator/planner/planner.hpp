#pragma once

#include "planner/pair_plan.hpp"

namespace ablab {

/// What one cell needs next. A pure function of its samples.
struct CellPlan {
  /// Nothing when the cell is finished.
  std::optional<PairKind> next;
  /// Set when the cell must give up turns now.
  std::string fallback;
  /// As Pair::layout.
  size_t layout = 0;
};

CellPlan plan_cell(const Run& run, size_t cell, const CellSamples& samples);

/// Decides which pair to take next, from nothing but the samples so far. It launches nothing, so
/// that real runs, resumed runs and simulations all go through it.
class Planner {
public:
  Planner(const Run& run, Samples samples);

  /// Nothing when every cell is finished or the budget is spent.
  std::optional<PairPlan> next_pair() const;
  /// Each returns the decision if it makes the cell give up turns, for the caller to store.
  std::optional<Fallback> add(Pair pair);
  std::optional<Fallback> add(const FailedPair& failure);
  /// Whether the cell has failed too often to get more pairs.
  bool has_given_up(size_t cell) const { return m_cells[cell].has_given_up; }

  const Samples& samples() const { return m_samples; }
  double spent_s() const;
  size_t finished_cells() const;
  /// If each cell's mean and spread hold; nothing until all have been warmed up.
  std::optional<double> seconds_left() const;

private:
  struct CellState {
    CellPlan plan;
    double spent_s = 0;
    /// A resumed run starts cold again.
    bool is_warm = false;
    size_t failures_in_a_row = 0;
    bool has_given_up = false;
  };

  std::vector<size_t> open_cells() const;
  Fallback fall_back(size_t cell, const std::string& reason, bool excuses_failures);

  const Run& m_run;
  Samples m_samples;
  std::vector<CellState> m_cells;
};

}  // namespace ablab
