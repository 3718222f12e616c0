#include "jobs/slurm.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "build/toolchain.hpp"
#include "platform/signals.hpp"
#include "record/names.hpp"
#include "slurm/watch.hpp"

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

slurm::Job job_for(const std::string& constraint, const fs::path& submission,
                   const Workspace& workspace) {
  slurm::Job job{.name = "ablab-" + short_id(hash_parts({submission.string(), constraint})),
                 .constraint = constraint,
                 .folder = job_folder(submission, constraint),
                 .environment = cmake::build_environment()};
  job.argv = {own_program().string(),
              "job",
              (submission / "experiment.yaml").string(),
              "--name",
              job.name,
              "--workdir",
              workspace.folder.string(),
              "--constraint=" + constraint};
  job.environment.merge(inherit({"ABLAB_CACHE_LIMIT", "ABLAB_LOCK"}));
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
  JobResults gathered{prepare_submission(experiment, "slurm", workspace, start).folder};
  std::vector<slurm::Job> jobs;
  for (const std::string& constraint : constraints) {
    jobs.push_back(job_for(constraint, gathered.folder, workspace));
  }

  std::map<std::string, slurm::State> states;
  try {
    submit_missing(experiment, jobs, workspace);
    states = slurm::watch(jobs, workspace.observer);
  } catch (const std::exception&) {
    // Jobs that an earlier ablab submitted are not lost to a typing error.
    if (was_interrupted() || start == Start::afresh) {
      workspace.observer.note("cancelling the jobs; their samples are kept");
      slurm::cancel_all(jobs, workspace.observer);
    }
    throw;
  }

  for (const slurm::Job& job : jobs) {
    if (!gathered.add(experiment, job.name, workspace)) {
      const std::string log = try_read_file(job.log()).value_or(
          "It left no log. The nodes must see this folder and ablab at the same paths.");
      gathered.failures.push_back(fmt::format(
          "the job for '{}' did not finish ({})\n{}log: {}", job.constraint,
          states.contains(job.name) ? lower(states[job.name].name) : "no longer in the queue",
          indented_tail(log, 12), job.log().string()));
    }
  }
  gathered.write_reports();
  return gathered;
}

}  // namespace ablab
