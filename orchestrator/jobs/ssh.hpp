#pragma once

#include "jobs/review.hpp"
#include "jobs/submission.hpp"
#include "ssh/message.hpp"

namespace ablab {

/// Pins the sources, runs the experiment on all hosts at once, and copies the results back. With
/// `review`, each host chooses its own cells. Jobs survive a lost connection, but an interrupt
/// cancels them. Resuming collects the results and restarts unfinished jobs.
JobResults run_over_ssh(const Experiment& experiment, const Review* review, const Strings& hosts,
                        const Workspace& workspace, Start start);

/// Handles one --ssh request on the remote host. Each job has its own folder in the workspace, and
/// the observer receives the lines of the job's log.
ssh::Message answer(const ssh::Message& request, const Workspace& jobs);

}  // namespace ablab
