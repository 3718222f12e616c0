#pragma once

#include "planner/cell_plan.hpp"
#include "planner/pair_plan.hpp"

namespace ablab {

/// Decides which pair to take next, from nothing but the samples so far. It launches nothing, so
/// that real runs, resumed runs and simulations all go through it.
class Planner {
public:
  Planner(const Run& run, Samples samples);

  /// Nothing when every cell is finished, or the budget is spent and every cell has a figure.
  std::optional<PairPlan> next_pair() const;
  /// Each returns the decision if it makes the cell give up turns, for the caller to store.
  std::optional<Fallback> add(Pair pair);
  std::optional<Fallback> add(const FailedPair& failure);
  /// Whether the cell has failed too often to get more pairs.
  bool has_given_up(size_t cell) const { return m_cells[cell].has_given_up; }

  const Samples& samples() const { return m_samples; }
  double spent_s() const;
  size_t finished_cells() const;
  /// If each cell's mean and spread hold; nothing until all have been launched.
  std::optional<double> seconds_left() const;

private:
  struct CellState {
    CellPlan plan;
    double spent_s = 0;
    /// Whether this process has launched it. A resumed run starts cold again.
    bool is_warm = false;
    size_t failures_in_a_row = 0;
    bool has_given_up = false;
    /// Whether it goes on only for a verdict on a close call.
    bool can_wait = false;
    /// For a quick cell, or one of controls.
    bool has_shown_the_noise = false;
  };

  MeasuredCell measured(size_t cell) const { return {m_run, cell, m_samples[cell], m_table}; }
  void plan(size_t cell);
  std::vector<size_t> open_cells() const;
  Fallback fall_back(size_t cell, const std::string& reason, bool excuses_failures);

  const Run& m_run;
  Samples m_samples;
  TableStatistics m_table;
  std::vector<CellState> m_cells;
};

}  // namespace ablab
