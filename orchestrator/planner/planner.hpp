#pragma once

#include "judge/judge.hpp"
#include "planner/cell_plan.hpp"
#include "planner/pair_plan.hpp"

namespace ablab {

/// Asks the judge what each cell lacks, and gives the time to the cell that gains the most. It
/// launches nothing, so real runs, resumed runs and simulations can all use it.
class Planner {
public:
  Planner(const Run& run, Samples samples);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;

  /// The cell to inspect before the next pair, if there is one.
  std::optional<size_t> next_inspection() const;
  /// Nothing when every cell is finished, or the budget is spent.
  std::optional<PairPlan> next_pair() const;

  /// Call this after the cell's inspections have been added to the run.
  void add_inspection(size_t cell);
  /// Both overloads return a Fallback if the cell now gives up interleaving. The caller stores it.
  std::optional<Fallback> add(Pair pair);
  std::optional<Fallback> add(const FailedPair& failure);
  /// Gives up interleaving in the cell, for good.
  Fallback fall_back(size_t cell, const std::string& reason);

  /// Whether the cell has failed too often to get more pairs.
  bool has_given_up(size_t cell) const { return m_cells[cell].has_given_up; }
  /// Whether some row is worse.
  bool has_lost() const;
  /// Whether is_settled() holds and some row or operation has become faster or slower.
  bool has_settled_news() const;
  /// Whether all cells are inspected, and no row is pending (see Needs::is_pending).
  bool is_settled() const;
  /// Whether a row that has moved may soon get its verdict.
  bool is_near_a_verdict() const;
  const Samples& samples() const { return m_samples; }
  /// The time spent on pairs and inspections.
  double spent_s() const;
  size_t finished_cells() const;
  /// The time left if each cell's mean and spread stay the same; nothing until all have run.
  std::optional<double> seconds_left() const;

private:
  /// Cells are served in this order.
  enum class Urgency { opening, pressing, ordinary };

  struct CellState {
    Needs needs;
    CellPlan plan;
    double spent_s = 0;
    /// Computed on demand, because it is slow to compute and seldom needed.
    mutable std::optional<double> to_finish_s;
    /// Whether the cell has been launched since the run was started or resumed.
    bool is_warm = false;
    /// Failures of interleaved pairs are counted separately, since interleaving may be their cause.
    size_t failures_in_a_row = 0;
    size_t failed_interleaved_in_a_row = 0;
    bool has_just_failed_interleaved = false;
    bool has_given_up = false;
    /// Computed only for cells that may stop early: controls, and those with Cell::is_quick.
    bool has_shown_the_noise = false;
  };

  void plan(size_t cell);
  void update(size_t cell);
  bool needs_warm_up(size_t cell) const;
  double to_finish_s(size_t cell) const;
  std::vector<size_t> open_cells() const;
  std::optional<std::pair<size_t, Urgency>> most_urgent_cell() const;

  const Run& m_run;
  Samples m_samples;
  Judge m_judge;
  std::vector<CellState> m_cells;
};

}  // namespace ablab
