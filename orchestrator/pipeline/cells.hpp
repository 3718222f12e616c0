#pragma once

#include "pipeline/stages.hpp"

namespace ablab {

/// Sets the run's tiers and cells from those of all entries, which share one table and its error
/// rate. Throws Refusal if an entry has no tier that can run.
void list_cells(const std::vector<MatrixEntryBuilds>& entries, PipelineState& state);

/// The index of the cell's entry.
size_t entry_of(const std::vector<MatrixEntryBuilds>& entries, const Cell& cell);

/// A benchmark's metrics and peak memory.
std::vector<Metric> with_peak_memory(std::vector<Metric> metrics);

}  // namespace ablab
