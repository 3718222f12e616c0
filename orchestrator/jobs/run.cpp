#include "jobs/run.hpp"

#include <fmt/format.h>

#include "analysis/analyse.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/measuring.hpp"
#include "pipeline/resume.hpp"
#include "platform/lock.hpp"

namespace ablab {
namespace {

std::optional<ResultFolder> find_earlier(const Run& run, const Attempt& attempt,
                                         const Workspace& workspace) {
  auto earlier = find_same_run(run, workspace.results());
  if (!run.job.empty()) {
    return earlier;
  }
  if (!earlier) {
    refuse_if_changed(run, workspace.results(), attempt.follows_unfinished());
    workspace.observer.note("the last run had no samples yet, so measuring starts from the first");
  } else {
    expect_more_to_do(*earlier, run.measure);
  }
  return earlier;
}

}  // namespace

Result load_result(const ResultFolder& folder) {
  Run run = folder.load_run();
  Samples samples = folder.load_samples(run);
  Analysis analysis = analyse(run, samples);
  return {folder.path(), std::move(run), std::move(samples), std::move(analysis), nullptr};
}

Result run_experiment(const Experiment& experiment, const Workspace& workspace, Start start) {
  const MachineLock lock(workspace.cache.root(), workspace.observer);
  // Under the lock, all that is there was left by a killed ablab. It may be what fills the disk.
  for (const fs::path& entry : workspace.cache.entries("scratch")) {
    fs::remove_all(entry);
  }
  const Attempt attempt(workspace.cache, workspace.results(), experiment.name);
  if (start == Start::afresh) {
    attempt.begin();
  }
  RunLog log(workspace.observer);
  git::Upstreams upstreams(workspace.cache.clones(), log);
  Lab lab(experiment, upstreams, workspace.cache, log);
  Run& run = lab.run();
  run.fingerprint = fingerprint(lab.resolved(), run);
  const auto earlier =
      start == Start::resume ? find_earlier(run, attempt, workspace) : std::nullopt;
  // A finished result may have been quoted, so more samples for it go into a new one.
  const ResultFolder folder =
      earlier && !is_finished(*earlier) ? *earlier : attempt.make_folder(start);
  run.id = folder.id();
  log.write_to(folder.logs() / "run.log");
  for (const ArmRecord& arm : run.arms) {
    if (!arm.diff.empty()) {
      log.record(fmt::format("from '{}' to '{}':\n{}", run.arms[0].name, arm.name, arm.diff));
    }
  }

  // Jobs share the working folder, and each has a cache of its own.
  lab.configure((run.job.empty() ? workspace.folder : lab.scratch()) / "worktrees", folder.logs());
  lab.build();
  lab.prepare(folder.logs());
  const bool checks_met = lab.check(folder.logs());
  open_result(lab, folder, earlier);
  if (earlier) {
    log.note("resuming " + earlier->id());
  }

  // No verdict can follow an unmet check, so a first look will do.
  const auto has_first_look = [&](const Samples& samples, size_t /*cell*/) {
    return std::ranges::all_of(samples,
                               [](const CellSamples& cell) { return cell.launches.size() >= 2; });
  };
  const std::exception_ptr failure =
      measure(lab, folder, log, checks_met ? StopEarly() : has_first_look);
  Result result = publish(folder);
  attempt.finish();
  result.failure = failure;
  workspace.cache.trim();
  return result;
}

Plan plan_experiment(const Experiment& experiment, const Workspace& workspace) {
  const MachineLock lock(workspace.cache.root(), workspace.observer);
  git::Upstreams upstreams(workspace.cache.clones(), workspace.observer);
  Lab lab(experiment, upstreams, workspace.cache, workspace.observer);
  const fs::path logs = workspace.cache.scratch() / "plan-logs";
  fs::remove_all(logs);
  lab.configure(lab.scratch() / "worktrees", logs);
  Plan plan{lab.run(), {}};
  for (size_t arm = 0; arm < experiment.arms.size(); ++arm) {
    plan.sources_to_compile.push_back(lab.sources_to_compile(arm));
  }
  return plan;
}

}  // namespace ablab
