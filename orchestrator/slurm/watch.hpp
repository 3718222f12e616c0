#pragma once

#include "base/observer.hpp"
#include "slurm/queue.hpp"

namespace ablab::slurm {

/// Tells of each change of state until all jobs are over, and returns their last states by name.
/// It outlasts a controller that does not answer. Throws Interrupted.
std::map<std::string, State> watch(const std::vector<Job>& jobs, Observer& observer);

/// Works after an interrupt too. A job that cannot be cancelled is a warning.
void cancel_all(const std::vector<Job>& jobs, Observer& observer);

}  // namespace ablab::slurm
