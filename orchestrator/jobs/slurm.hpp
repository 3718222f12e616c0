#pragma once

#include "jobs/submission.hpp"

namespace ablab {

/// Pins the sources once, runs the experiment in a Slurm job for each constraint, and waits.
/// Resuming waits for the jobs that are still there, and submits those that did not finish.
/// The jobs are cancelled if this throws.
JobResults run_on_cluster(const Experiment& experiment, const Strings& constraints,
                          const Workspace& workspace, Start start);

}  // namespace ablab
