#include "jobs/slurm.hpp"

#include <fmt/format.h>

#include "build/toolchain.hpp"
#include "platform/signals.hpp"
#include "slurm/queue.hpp"

namespace ablab {
namespace {

void check_constraints(const Strings& constraints) {
  for (const std::string& constraint : constraints) {
    if (search(constraint, R"(\A[\w(\[][\w.+=:&|*()\[\]-]*\z)").empty() ||
        std::ranges::count(constraints, constraint) > 1) {
      throw InputError(
          printable(fmt::format("--slurm cannot take '{}'. Name each machine class once, as in "
                                "--slurm zen4,'icelake&ib'.",
                                constraint)));
    }
  }
  if (!find_program("sbatch")) {
    throw OperationError(
        "--slurm needs sbatch, which is not on PATH. Run this on a cluster's login node.");
  }
}

slurm::Job job_for(const std::string& constraint, const Submission& submission,
                   const Workspace& workspace) {
  const std::string name = submission.job_on(constraint);
  slurm::Job job{name, constraint, submission.folder_for(constraint),
                 job_argv(submission.folder, name, workspace.folder, constraint),
                 cmake::build_environment()};
  job.environment.merge(inherit({"ABLAB_CACHE_LIMIT", "ABLAB_LOCK"}));
  // Each constraint gets its own cache, since jobs that shared one would wait for each other's
  // lock.
  job.environment["XDG_CACHE_HOME"] = (workspace.cache.machines() / job.folder.filename()).string();
  return job;
}

void submit_missing(const Experiment& experiment, const std::vector<slurm::Job>& jobs,
                    const Workspace& workspace) {
  const auto states = slurm::states_of(jobs);
  for (const slurm::Job& job : jobs) {
    const bool is_queued = states.contains(job.name) && !states.at(job.name).is_over();
    if (is_queued || has_ended_for_good(experiment, job.name, workspace)) {
      continue;
    }
    try {
      workspace.observer.note(
          fmt::format("{}: submitted as job {}", job.constraint, slurm::submit(job)));
    } catch (const OperationError& error) {
      throw OperationError(fmt::format(
          "cannot submit the job for '{}': {}'sinfo -o %f' lists the features. Variables such as "
          "SBATCH_PARTITION and SBATCH_ACCOUNT set the rest.",
          job.constraint, error.what()));
    }
  }
}

}  // namespace

JobResults run_on_cluster(const Experiment& experiment, const Strings& constraints,
                          const Workspace& workspace, Start start) {
  check_constraints(constraints);
  const Submission submission = prepare_submission(experiment, "slurm", workspace, start);
  const auto job_on = [&](const std::string& one) { return job_for(one, submission, workspace); };
  const std::vector<slurm::Job> jobs = transformed(constraints, job_on);

  std::map<std::string, slurm::State> states;
  try {
    submit_missing(experiment, jobs, workspace);
    states = slurm::watch(jobs, workspace.observer);
  } catch (const std::exception&) {
    // On resuming, an error such as a mistyped constraint must not cancel the jobs already queued.
    if (was_interrupted() || start == Start::afresh) {
      workspace.observer.note("cancelling the jobs; their samples are kept");
      slurm::cancel_all(jobs, workspace.observer);
    }
    throw;
  }

  return gather_results(submission, constraints, workspace, [&](const std::string& constraint) {
    const slurm::Job job = job_on(constraint);
    const std::string log = try_read_file(job.log()).value_or(
        "It left no log. The nodes must see this folder and ablab at the same paths.");
    return fmt::format(
        "the job for '{}' did not finish ({})\n{}log: {}", constraint,
        states.contains(job.name) ? lower(states[job.name].name) : "no longer in the queue",
        indented_tail(log, 12), job.log().string());
  });
}

}  // namespace ablab
