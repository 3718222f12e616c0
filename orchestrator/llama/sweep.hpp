#pragma once

#include "llama/candidates.hpp"
#include "llama/programs.hpp"

namespace ablab::llama {

/// Screens batch sizes, depths, settings and other models around the workloads that run a change.
/// Returns the cells to measure, slowdowns first, and stores the screening's results in `survey`.
std::vector<CellSpec> sweep(Programs& bench, const Steering& steering,
                            const Strings& changed_functions,
                            const std::vector<CellSpec>& workloads, const fs::path& log,
                            Survey& survey);

/// A short name for the case, for progress messages.
std::string case_name(const CellSpec& cell);

}  // namespace ablab::llama
