#pragma once

#include "jobs/run.hpp"

// What jobs on other machines have in common, whether Slurm or ssh starts them.

namespace ablab {

struct Submission {
  /// Under results/. It holds the pinned sources and experiment.yaml.
  fs::path folder;
  /// As that file has it.
  Experiment experiment;
};

Submission prepare_submission(const Experiment& experiment, const std::string& scheduler,
                              const Workspace& workspace, Start start);

/// For the log of the job on one machine, or class of machines.
fs::path job_folder(const fs::path& submission, const std::string& machine);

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

  /// Adds the job's result if it has one, and tells whether it has ended for good.
  bool add(const Experiment& experiment, const std::string& job, const Workspace& workspace);
  void write_reports() const;
};

}  // namespace ablab
