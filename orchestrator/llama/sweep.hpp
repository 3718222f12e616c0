#pragma once

#include "llama/candidates.hpp"
#include "llama/programs.hpp"

namespace ablab::llama {

/// Screens batches, depths, settings and other models around the workloads that run a change, and
/// gives the cells to measure: losses first. `survey` gets what the screening saw.
std::vector<CellSpec> sweep(Programs& bench, const Steering& steering,
                            const Strings& changed_functions,
                            const std::vector<CellSpec>& workloads, const fs::path& log,
                            Survey& survey);

/// For progress messages.
std::string case_name(const CellSpec& cell);

}  // namespace ablab::llama
