#pragma once

#include "llama/candidates.hpp"
#include "pipeline/stages.hpp"

namespace ablab {

/// In place of make_ready(): finds the cases that spend time in the changed code, by short
/// profiled launches, and makes a few of them the experiment's cells.
PreparedExperiment survey_and_prepare(PinnedExperiment pinned, PipelineContext& context,
                                      const fs::path& logs, const llama::Steering& steering);

}  // namespace ablab
