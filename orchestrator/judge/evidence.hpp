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

/// The contrasts that decide when a cell stops.
std::vector<Contrast> speed_contrasts(const Run& run);

/// A pair of a suite reads only the cases that needed it.
inline bool has_reading(const Pair& pair, Contrast contrast) {
  return pair.launches[contrast.baseline].values[contrast.metric] > 0 &&
         pair.launches[contrast.arm].values[contrast.metric] > 0;
}
size_t count_readings(Pairs pairs, Contrast contrast);

/// log(arm / baseline) of each pair that has both readings.
Summary log_ratios(Pairs pairs, Contrast contrast);

/// What the cells of a table share: its error rate, and what they know of the variance.
class TableStatistics {
public:
  TableStatistics(const Run& run, const Samples& samples);

  /// Call it whenever a cell's samples have changed.
  void update(size_t cell, const CellSamples& samples);
  /// What the other cells' pairs of this kind say.
  SharedVariance shared_variance(size_t cell, PairKind kind, size_t metric) const;
  /// The row's Bonferroni share of the table's 5%.
  double row_alpha(size_t cell, Contrast contrast) const;
  /// That of all the operations of a row together.
  double operations_alpha(size_t cell, size_t arm) const;

private:
  struct Squares {
    double sum = 0;
    double degrees_of_freedom = 0;
  };
  /// By metric, for whole launches and then for interleaved ones.
  using SquaresByMetric = std::vector<Squares>;

  const Run& m_run;
  /// Among the pairings of a cell and an arm.
  size_t m_controls = 0;
  std::vector<SquaresByMetric> m_by_cell;
  SquaresByMetric m_total;
};

/// A cell with all that its rows are judged by.
struct Evidence {
  const Run& run;
  size_t index;
  const CellSamples& samples;
  const TableStatistics& table;

  const Cell& cell() const { return run.cells[index]; }
  /// As log_ratios(), with the variance that the other cells share and the bias of pausing. The
  /// pairs are of one kind.
  Summary ratios(Pairs pairs, Contrast contrast) const;
};

/// Whether the cell's rows come from its interleaved pairs.
bool is_interleaved(const CellSamples& samples);

/// The pairs as built that the cell's rows come from.
Pairs deciding_pairs(const CellSamples& samples);

double inspection_seconds(const Run& run);

double mean_wall_s(Pairs pairs);
/// What one more pair costs a row. The cases of a suite share the time of a pair that has them all.
double seconds_per_pair(const Evidence& evidence);
/// The seconds of all its pairs, failed ones too.
double spent_on(const CellSamples& samples);

}  // namespace ablab
