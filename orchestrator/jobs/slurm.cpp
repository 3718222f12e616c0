#include "jobs/slurm.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "build/toolchain.hpp"
#include "pipeline/fingerprint.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/resume.hpp"
#include "platform/lock.hpp"
#include "platform/signals.hpp"
#include "record/names.hpp"
#include "report/report.hpp"
#include "slurm/watch.hpp"

namespace ablab {
namespace {

constexpr const char* k_fingerprint_file = "fingerprint";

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

fs::path find_submission(const std::string& name, const std::string& wanted,
                         const fs::path& results) {
  fs::path same;
  fs::path namesake;
  for (std::error_code absent; const auto& entry : fs::directory_iterator(results, absent)) {
    const auto stored = try_read_file(entry.path() / k_fingerprint_file);
    if (stored && has_text(entry.path().filename().string(), ResultFolder::id_part(name))) {
      const Run submitted{.fingerprint = *stored, .arms = frozen_arms(entry.path())};
      fs::path& newest = stored_fingerprint(entry.path(), submitted) == wanted ? same : namesake;
      newest = std::max(newest, entry.path());
    }
  }
  if (!same.empty()) {
    return same;
  }
  if (!namesake.empty()) {
    throw Refusal(fmt::format(
        "cannot resume {0}: the experiment or its commits have changed since. Repeat that command, "
        "give {0}/experiment.yaml as the file, or start again without --resume.",
        namesake.string()));
  }
  throw InputError(fmt::format("no jobs for '{}' were submitted from {}. Run without --resume.",
                               name, results.string()));
}

/// Leaves all that the jobs need in a folder under results/, and returns that.
fs::path prepare_submission(const Experiment& experiment, const Workspace& workspace, Start start) {
  const CacheLock lock(workspace.cache.root(), workspace.observer);
  PipelineContext context(workspace.cache, workspace.observer);
  const PinnedExperiment pinned = pin(experiment, context);
  Experiment resolved = pinned.experiment;
  // A path would have to exist on the nodes, and a URL need not.
  for_each_url(resolved,
               [](std::string& url) { url.insert(0, url.starts_with('/') ? "file://" : ""); });

  const std::string name = experiment.name + "-slurm";
  const std::string identity = fingerprint(resolved, pinned.run);
  fs::path folder = start == Start::resume ? find_submission(name, identity, workspace.results())
                                           : ResultFolder::create(workspace.results(), name).path();
  if (start == Start::afresh) {
    pinned.sources.freeze(folder);
  }
  store_experiment(resolved, folder);
  write_file(folder / k_fingerprint_file, identity, Durable::yes);
  return folder;
}

slurm::Job job_for(const std::string& constraint, const fs::path& submission,
                   const Workspace& workspace) {
  const std::string unique =
      fmt::format("{}-{}", slug(constraint), short_id(hash_parts({constraint})));
  slurm::Job job{.name = "ablab-" + short_id(hash_parts({submission.string(), constraint})),
                 .constraint = constraint,
                 .folder = submission / "jobs" / unique,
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
  job.environment["XDG_CACHE_HOME"] = (workspace.cache.machines() / unique).string();
  return job;
}

/// By job, the latest.
std::map<std::string, ResultFolder> find_results(const std::string& name, const fs::path& results) {
  std::map<std::string, ResultFolder> found;
  const std::string part = ResultFolder::id_part(name);
  for (const ResultFolder& folder : ResultFolder::list(results)) {
    try {
      if (has_text(folder.id(), part)) {
        found.insert_or_assign(folder.load_run().job, folder);
      }
    } catch (const OperationError&) {
      // Another result's damage must not cost the jobs.
    }
  }
  return found;
}

bool has_ended_for_good(const ResultFolder& result, const MeasureSpec& measure) {
  const auto stops_at = [](const MeasureSpec& one) {
    // As the jobs' experiment.yaml rounds them.
    return fmt::format("{:.12g} {} {:.12g} {:.12g}", one.budget_s, one.max_pairs,
                       one.precision.value_or(0), one.cross_check.value_or(0));
  };
  return is_finished(result) && stops_at(result.load_run().measure) == stops_at(measure);
}

void submit_missing(const Experiment& experiment, const std::vector<slurm::Job>& jobs,
                    const Workspace& workspace) {
  const auto states = slurm::states_of(jobs);
  const auto results = find_results(experiment.name, workspace.results());
  for (const slurm::Job& job : jobs) {
    const bool is_queued = states.contains(job.name) && !states.at(job.name).is_over();
    if (is_queued || (results.contains(job.name) &&
                      has_ended_for_good(results.at(job.name), experiment.measure))) {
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

std::string name_on(const std::string& name, const std::string& constraint) {
  return fmt::format("{} on {}", name, constraint);
}

ClusterResults run_on_cluster(const Experiment& experiment, const Strings& constraints,
                              const Workspace& workspace, Start start) {
  check_constraints(constraints);
  ClusterResults gathered{prepare_submission(experiment, workspace, start)};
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

  const auto results = find_results(experiment.name, workspace.results());

  for (const slurm::Job& job : jobs) {
    const auto found = results.find(job.name);
    if (found != results.end()) {
      gathered.results.push_back(load_result(found->second));
    }
    if (found == results.end() || !has_ended_for_good(found->second, experiment.measure)) {
      const std::string log = try_read_file(job.log()).value_or(
          "It left no log. The nodes must see this folder and ablab at the same paths.");
      gathered.failures.push_back(fmt::format(
          "the job for '{}' did not finish ({})\n{}log: {}", job.constraint,
          states.contains(job.name) ? lower(states[job.name].name) : "no longer in the queue",
          indented_tail(log, 12), job.log().string()));
    }
  }
  if (!gathered.results.empty()) {
    write_file(gathered.folder / "report.md", render_markdown(gathered.results));
    write_file(gathered.folder / "report.html", render_html(gathered.results));
  }
  return gathered;
}

}  // namespace ablab
