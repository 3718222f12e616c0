#pragma once

#include "base/observer.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

// Wrappers for sbatch, squeue and scancel. Jobs are identified by name, so that a job can be found
// even if ablab died before saving its id. Failures throw OperationError with Slurm's message.
namespace ablab::slurm {

struct Job {
  std::string name;
  std::string constraint;
  /// The job's working folder, which also receives its log.
  fs::path folder;
  Strings argv;
  Environment environment;

  fs::path log() const { return folder / "job.log"; }
};

struct State {
  /// Such as "PENDING" or "NODE_FAIL".
  std::string name;
  /// The job's node, or the reason that it is waiting.
  std::string detail;

  bool is_over() const;
};

/// Submits an exclusive one-node job, and returns its id.
std::string submit(const Job& job);

/// Maps each job name to the state of the latest job with that name. Slurm forgets a job some
/// minutes after it ends.
std::map<std::string, State> states_of(const std::vector<Job>& jobs);

/// Reports each change of state until all jobs are over, and returns their last states by name. It
/// keeps polling if the controller does not answer. Throws Interrupted.
std::map<std::string, State> watch(const std::vector<Job>& jobs, Observer& observer);

/// Cancels the jobs, even after an interrupt. Warns about a job that cannot be cancelled.
void cancel_all(const std::vector<Job>& jobs, Observer& observer);

}  // namespace ablab::slurm
