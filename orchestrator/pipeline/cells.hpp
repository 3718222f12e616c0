#pragma once

#include "pipeline/stages.hpp"

namespace ablab {

/// Adds the entry's tiers to `scope`. Also adds a copy of `cells` for each tier that can run.
/// Throws Refusal if no tier can run.
void add_cells(RunScope& scope, const MatrixEntryBuilds& entry, const std::vector<Cell>& cells,
               const PinnedExperiment& pinned);

/// Returns `metrics` plus peak memory, which is reported but does not affect when measuring stops.
std::vector<Metric> with_peak_memory(std::vector<Metric> metrics);

}  // namespace ablab
