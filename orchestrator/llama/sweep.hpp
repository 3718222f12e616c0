#pragma once

#include "llama/candidates.hpp"
#include "llama/programs.hpp"

namespace ablab::llama {

/// Briefly times variations of the workloads: other batch sizes, depths, settings and models.
/// Stores those timings in `survey`. Returns the cells to measure in full, slowdowns first.
std::vector<CellSpec> sweep(Programs& bench, const Steering& steering,
                            const Strings& changed_functions,
                            const std::vector<CellSpec>& workloads, const fs::path& log,
                            Survey& survey);

/// A short name for the case, for progress messages.
std::string case_name(const CellSpec& cell);

}  // namespace ablab::llama
