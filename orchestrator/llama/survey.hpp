#pragma once

#include "llama/candidates.hpp"
#include "llama/programs.hpp"

namespace ablab::llama {

struct SurveyedCells {
  /// If no tier runs, there is one cell, and it names no tier.
  std::vector<CellSpec> cells;
  Survey survey;
  /// Whether the code of any of these tiers differs.
  bool has_changed_code = false;
};

/// Finds the cases of llama-bench that run the first arm's changed code, by short
/// profiled launches, sweeps around them, and chooses a few cells.
SurveyedCells survey_cases(Programs& bench, const std::vector<FileChange>& changes,
                           const Steering& steering, const fs::path& log);

}  // namespace ablab::llama
