#pragma once

#include "jobs/submission.hpp"

namespace ablab {

/// Runs one Slurm job for each constraint, all on the same commits, and waits. The nodes need no
/// network, but must see the workspace and ablab at this machine's paths. Resuming resubmits jobs
/// that ended unfinished. An interrupt cancels the jobs, and so does an error in a fresh run.
JobResults run_on_cluster(const Experiment& experiment, const Strings& constraints,
                          const Workspace& workspace, Start start);

}  // namespace ablab
