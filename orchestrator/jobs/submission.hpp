#pragma once

#include "jobs/run.hpp"

// What jobs on other machines have in common, whether Slurm or ssh starts them.

namespace ablab {

/// Leaves the pinned sources and experiment.yaml in a folder under results/, and returns that.
/// `adapt` may change the experiment, and add files.
fs::path prepare_submission(const Experiment& experiment, const std::string& scheduler,
                            const Workspace& workspace, Start start,
                            const std::function<void(Experiment&, const fs::path&)>& adapt = {});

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
