#pragma once

#include "jobs/run.hpp"

namespace ablab {

struct ClusterResults {
  /// Holds the joint report and the jobs' logs.
  fs::path folder;
  /// The latest of each machine class that has samples.
  std::vector<Result> results;
  /// For each job that did not finish: its state and the end of its log.
  Strings failures;
};

/// Pins the sources once, runs the experiment in a Slurm job for each constraint, and waits.
/// Resuming waits for the jobs that are still there, and submits those that did not finish.
/// The jobs are cancelled if this throws.
ClusterResults run_on_cluster(const Experiment& experiment, const Strings& constraints,
                              const Workspace& workspace, Start start);

/// The experiment's name in one machine class.
std::string name_on(const std::string& name, const std::string& constraint);

}  // namespace ablab
