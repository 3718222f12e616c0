#pragma once

#include "base/observer.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

// Slurm's programs. Jobs go by name, so that one is found again even if ablab died before it could
// note an id. Errors are OperationErrors with Slurm's own words.
namespace ablab::slurm {

struct Job {
  std::string name;
  std::string constraint;
  /// Its working folder, which gets its log.
  fs::path folder;
  Strings argv;
  Environment environment;

  fs::path log() const { return folder / "job.log"; }
};

struct State {
  /// Such as "PENDING" or "NODE_FAIL".
  std::string name;
  /// Its node, or why it waits.
  std::string detail;

  bool is_over() const;
};

/// As one exclusive job on one node. Returns its id.
std::string submit(const Job& job);

/// By name, of the latest job that has it. Slurm forgets a job some minutes after its end.
std::map<std::string, State> states_of(const std::vector<Job>& jobs);

/// Tells of each change of state until all jobs are over, and returns their last states by name.
/// It outlasts a controller that does not answer. Throws Interrupted.
std::map<std::string, State> watch(const std::vector<Job>& jobs, Observer& observer);

/// Works after an interrupt too. A job that cannot be cancelled is a warning.
void cancel_all(const std::vector<Job>& jobs, Observer& observer);

}  // namespace ablab::slurm
