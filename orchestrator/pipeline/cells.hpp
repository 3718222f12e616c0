#pragma once

#include "pipeline/stages.hpp"

namespace ablab {

/// Adds the entry's tiers, and these cells in each that runs. All entries share one table and its
/// error rate. Throws Refusal if no tier can run.
void add_cells(RunScope& scope, const MatrixEntryBuilds& entry, const std::vector<Cell>& cells,
               const PinnedExperiment& pinned);

/// A benchmark's metrics and peak memory.
std::vector<Metric> with_peak_memory(std::vector<Metric> metrics);

}  // namespace ablab
