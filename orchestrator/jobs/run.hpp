#pragma once

#include "jobs/workspace.hpp"
#include "pipeline/resume.hpp"

namespace ablab {

/// The ways in which `review` differs from an ordinary run.
struct RunOptions {
  std::function<PreparedExperiment(const PinnedExperiment&, PipelineContext&, const fs::path& logs)>
      make_ready = ablab::make_ready;
  bool checks_out_worktrees = true;
};

Result run_experiment(const Experiment& experiment, const Workspace& workspace, Start start,
                      const RunOptions& options = {});

}  // namespace ablab
