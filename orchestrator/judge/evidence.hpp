#pragma once

#include <span>

#include "judge/policy.hpp"
#include "record/analysis.hpp"
#include "record/samples.hpp"
#include "stats/summary.hpp"

namespace ablab {

using Pairs = std::span<const Pair>;

/// One metric of one arm against the baseline.
struct Contrast {
  size_t arm = 0;
  size_t metric = 0;
  size_t baseline = 0;
};

/// One Contrast for each arm and speed metric. Other metrics, such as memory, are left out.
std::vector<Contrast> speed_contrasts(const Run& run);

/// Whether both arms have a value for the metric. In a suite, a pair may skip some cases.
inline bool has_reading(const Pair& pair, Contrast contrast) {
  return pair.launches[contrast.baseline].values[contrast.metric] > 0 &&
         pair.launches[contrast.arm].values[contrast.metric] > 0;
}
size_t count_readings(Pairs pairs, Contrast contrast);

/// log(arm / baseline) of each pair that has both readings.
Summary log_ratios(Pairs pairs, Contrast contrast);

/// What the cells of a table share: the error rate, and a pooled estimate of the variance.
class TableStatistics {
public:
  TableStatistics(const Run& run, const Samples& samples);

  /// Call it whenever a cell's samples have changed.
  void update(size_t cell, const CellSamples& samples);
  /// The pooled variance of the other cells' pairs of this kind.
  SharedVariance shared_variance(size_t cell, PairKind kind, size_t metric) const;
  /// The row's Bonferroni share of the table's 5%.
  double row_alpha(size_t cell, Contrast contrast) const;
  /// The error rate for a row's verdicts on single ggml operations, all taken together.
  double operations_alpha(size_t cell, size_t arm) const;

private:
  struct Squares {
    double sum = 0;
    double degrees_of_freedom = 0;
  };
  /// Two entries for each metric: one for whole launches, then one for interleaved launches.
  using SquaresByMetric = std::vector<Squares>;

  const Run& m_run;
  /// How many combinations of a cell and an arm are controls.
  size_t m_controls = 0;
  std::vector<SquaresByMetric> m_by_cell;
  SquaresByMetric m_total;
};

/// One cell, with everything that is needed to judge its rows.
struct Evidence {
  const Run& run;
  size_t index;
  const CellSamples& samples;
  const TableStatistics& table;

  const Cell& cell() const { return run.cells[index]; }
  /// Like log_ratios(), but adds the variance pooled from other cells and the bias from pausing.
  /// All pairs must be of one kind.
  Summary ratios(Pairs pairs, Contrast contrast) const;
};

/// Whether the cell's rows come from its interleaved pairs.
bool is_interleaved(const CellSamples& samples);

/// The pairs that the cell's rows are computed from. Pairs of relinked binaries are not included.
Pairs deciding_pairs(const CellSamples& samples);

double inspection_seconds(const Run& run);

double mean_wall_s(Pairs pairs);
/// The time that one more pair costs a row. A suite's time is split evenly among its cases.
double seconds_per_pair(const Evidence& evidence);
/// The time spent on all of a cell's pairs in seconds, including failed pairs.
double spent_on(const CellSamples& samples);

}  // namespace ablab
