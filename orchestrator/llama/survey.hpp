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

/// Chooses a few cells in which to measure a change. First, short profiles find the llama-bench
/// cases that run the changed code. Then variations of those cases are timed briefly.
SurveyedCells survey_cases(Programs& bench, const std::vector<FileChange>& changes,
                           const Steering& steering, const fs::path& log);

}  // namespace ablab::llama
