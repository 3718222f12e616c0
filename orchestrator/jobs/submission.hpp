#pragma once

#include "jobs/run.hpp"

// Code shared by Slurm jobs and ssh jobs.

namespace ablab {

struct Submission {
  /// A folder under results/ that holds the pinned sources and experiment.yaml.
  fs::path folder;
  /// The experiment as it is stored in experiment.yaml.
  Experiment experiment;

  /// The name of the job on one machine, or class of machines.
  std::string job_on(const std::string& machine) const;
  /// The folder for the log of the job on `machine`.
  fs::path folder_for(const std::string& machine) const;
};

Submission prepare_submission(const Experiment& experiment, const std::string& scheduler,
                              const Workspace& workspace, Start start);

/// The command that runs a job, whose results are named after `label`.
Strings job_argv(const fs::path& submission, const std::string& job, const fs::path& workdir,
                 const std::string& label);

/// Whether the job already has a finished result with the same budget and stopping rules.
bool has_ended_for_good(const Experiment& experiment, const std::string& job,
                        const Workspace& workspace);

struct JobResults {
  /// The submission's folder, which also receives the joint report.
  fs::path folder;
  /// The latest result of each job that has samples.
  std::vector<Result> results;
  /// An explanation for each job that did not finish.
  Strings failures;
};

/// Loads the jobs' results and writes the joint report. Calls `explain` for each unfinished job.
JobResults gather_results(const Submission& submission, const Strings& machines,
                          const Workspace& workspace,
                          const std::function<std::string(const std::string&)>& explain);

}  // namespace ablab
