#pragma once

#include "jobs/run.hpp"

// What jobs on other machines have in common, whether Slurm or ssh starts them.

namespace ablab {

struct Submission {
  /// Under results/. It holds the pinned sources and experiment.yaml.
  fs::path folder;
  /// As that file has it.
  Experiment experiment;

  /// The name of the job on one machine, or class of machines.
  std::string job_on(const std::string& machine) const;
  /// For that job's log.
  fs::path folder_for(const std::string& machine) const;
};

Submission prepare_submission(const Experiment& experiment, const std::string& scheduler,
                              const Workspace& workspace, Start start);

/// The command that runs a job, whose results are named after `label`.
Strings job_argv(const fs::path& submission, const std::string& job, const fs::path& workdir,
                 const std::string& label);

/// Whether the job has a result that running it again would not add to.
bool has_ended_for_good(const Experiment& experiment, const std::string& job,
                        const Workspace& workspace);

struct JobResults {
  /// The submission's. It also gets the joint report.
  fs::path folder;
  /// The latest of each job that has samples.
  std::vector<Result> results;
  /// Why each of the jobs that did not finish did not.
  Strings failures;
};

/// Also writes the joint report. `explain` is asked about each machine whose job did not finish.
JobResults gather_results(const Submission& submission, const Strings& machines,
                          const Workspace& workspace,
                          const std::function<std::string(const std::string&)>& explain);

}  // namespace ablab
