#pragma once

#include "pipeline/stages.hpp"

namespace ablab {

/// Adds the entry's tiers to `scope`, and `cells` once for each tier that can run. All matrix
/// entries share one table and one error rate. Throws Refusal if no tier can run.
void add_cells(RunScope& scope, const MatrixEntryBuilds& entry, const std::vector<Cell>& cells,
               const PinnedExperiment& pinned);

/// Returns a benchmark's metrics with peak memory appended as a side metric.
std::vector<Metric> with_peak_memory(std::vector<Metric> metrics);

}  // namespace ablab
