#pragma once

#include "llama/candidates.hpp"
#include "pipeline/stages.hpp"

namespace ablab {

enum class Depth {
  thorough,
  /// For somebody who waits after each edit: as few cells as run the changed code, and the other
  /// tiers only if the richest does not run it.
  quick,
};

/// In place of make_ready(): finds the cases that spend time in the changed code, by short
/// profiled launches, and makes a few of them the experiment's cells.
PreparedExperiment survey_and_prepare(PinnedExperiment pinned, PipelineContext& context,
                                      const fs::path& logs, const llama::Steering& steering,
                                      Depth depth);

}  // namespace ablab
