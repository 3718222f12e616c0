#pragma once

#include "jobs/submission.hpp"

namespace ablab {

/// Pins the sources once, runs the experiment in a Slurm job for each constraint, and waits.
/// Resuming waits for jobs that are still queued, and resubmits those that did not finish. The
/// nodes need no network, but must see the workspace and ablab at the same paths as this machine.
/// An interrupt cancels the jobs, and so does an error unless resuming.
JobResults run_on_cluster(const Experiment& experiment, const Strings& constraints,
                          const Workspace& workspace, Start start);

}  // namespace ablab
