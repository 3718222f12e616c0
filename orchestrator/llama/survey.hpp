#pragma once

#include "llama/candidates.hpp"
#include "llama/programs.hpp"

namespace ablab::llama {

struct SurveyedCells {
  /// If no tier runs, there is one cell, and it names no tier.
  std::vector<CellSpec> cells;
  Survey survey;
  /// False if profiles could have seen the changed code, and no case ran it.
  bool is_conclusive = false;
};

/// Finds the cases of llama-bench that spend time in the first arm's changed code, by short
/// profiled launches, and chooses a few of them.
SurveyedCells survey_cases(Programs& bench, const std::vector<FileChange>& changes,
                           const Steering& steering, const fs::path& log);

}  // namespace ablab::llama
