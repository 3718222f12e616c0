#pragma once

#include "llama/candidates.hpp"
#include "llama/programs.hpp"

namespace ablab::llama {

struct SurveyedCells {
  /// If no CPU tier runs on this machine, this holds a single cell with an empty tier.
  std::vector<CellSpec> cells;
  Survey survey;
  /// Whether the arms' code differs in any tier that runs here.
  bool has_changed_code = false;
};

/// Chooses a few cells in which to measure a change. Short profiled launches find the cases of
/// llama-bench that run the changed code, and a sweep then screens similar cases.
SurveyedCells survey_cases(Programs& bench, const std::vector<FileChange>& changes,
                           const Steering& steering, const fs::path& log);

}  // namespace ablab::llama
