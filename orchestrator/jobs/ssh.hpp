#pragma once

#include "jobs/review.hpp"
#include "jobs/submission.hpp"
#include "ssh/message.hpp"

namespace ablab {

/// Pins the sources once, runs the experiment on each host at the same time, and brings the results
/// home. With `review`, which holds the same experiment, each host chooses its own cells.
/// Only an interrupt ends the jobs. Resuming collects them, and starts those that did not finish.
JobResults run_over_ssh(const Experiment& experiment, const Review* review, const Strings& hosts,
                        const Workspace& workspace, Start start);

/// The far end of --ssh. Each job has a folder of its own in the workspace, and the observer gets
/// the lines of its log.
ssh::Message answer(const ssh::Message& request, const Workspace& jobs);

}  // namespace ablab
