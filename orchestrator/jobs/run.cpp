#include "jobs/run.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "git/worktree.hpp"
#include "pipeline/measure.hpp"
#include "platform/lock.hpp"

namespace ablab {
namespace {

std::optional<ResultFolder> find_earlier(const PinnedExperiment& pinned, const Attempt& attempt,
                                         const Workspace& workspace) {
  const Run& run = pinned.run;
  auto earlier = find_same_run(pinned, workspace.results());
  if (earlier) {
    refuse_corrected(*earlier);
  }
  if (!run.job.empty()) {
    return earlier;
  }
  if (!earlier) {
    refuse_if_changed(run, workspace.results(), attempt.follows_unfinished());
    workspace.observer.note("the last run had no samples yet, so measuring starts from the first");
  } else {
    refuse_spent_budget(*earlier, run.measure);
  }
  return earlier;
}

/// Checks out a worktree of each arm for the user to read or build. ablab does not build in them.
void check_out_worktrees(const PinnedExperiment& pinned, const fs::path& worktrees) {
  for (size_t index = 0; index < pinned.run.arms.size(); ++index) {
    if (const PinnedArm& arm = pinned.sources.arms()[index]; arm.clone != nullptr) {
      fs::path folder =
          worktrees / fmt::format("{}-{}", slug(pinned.run.name), arm_file_name(pinned.run, index));
      // Never overwrite the user's edits or an unrelated folder. Append "+" until the name is safe.
      while (!git::can_hold_worktree(folder) || git::has_users_work(folder)) {
        folder += "+";
      }
      git::check_out(*arm.clone, arm.record.commit, pinned.sources.excluded(), folder);
      git::hand_to_user(folder);
      if (!pinned.run.uncommitted.empty()) {
        make_private(folder);
      }
    }
  }
}

}  // namespace

Result run_experiment(const Experiment& experiment, const Workspace& workspace, Start start,
                      const RunOptions& options) {
  const MachineLock lock(workspace.cache.root(), workspace.observer);
  // This process holds the lock, so any scratch files were left by a killed ablab. Delete them.
  for (const fs::path& entry : workspace.cache.entries("scratch")) {
    fs::remove_all(entry);
  }
  const Attempt attempt(workspace.cache, workspace.results(), experiment.name);
  if (start == Start::afresh) {
    attempt.begin();
  }
  PipelineContext context(workspace.cache, workspace.observer);
  PinnedExperiment pinned = pin(experiment, context);
  const auto earlier =
      start == Start::resume ? find_earlier(pinned, attempt, workspace) : std::nullopt;
  // Never modify a finished result, since someone may have cited it. Resume it in a new folder.
  const ResultFolder folder =
      earlier && !is_finished(*earlier) ? *earlier : attempt.make_folder(start);
  pinned.run.id = folder.id();
  if (!pinned.run.uncommitted.empty()) {
    make_private(folder.path());
  }
  context.log.write_to(folder.logs() / "run.log");
  for (const ArmRecord& arm : pinned.run.arms) {
    if (!arm.diff.empty()) {
      context.log.record(
          fmt::format("from '{}' to '{}':\n{}", pinned.run.arms[0].name, arm.name, arm.diff));
    }
  }
  // Batch jobs share the working folder, so they cannot each have worktrees there.
  if (experiment.job.name.empty() && options.checks_out_worktrees) {
    const double start_s = now_s();
    check_out_worktrees(pinned, workspace.folder / "worktrees");
    add_stage_time(pinned.run, "checkout", start_s);
  }

  PreparedExperiment prepared = options.make_ready(pinned, context, folder.logs());
  prepared.run = run_checks(prepared, context, folder.logs());
  prepared.run = measure_quality(prepared, folder.logs());
  const OpenResult opened = [&] {
    try {
      return open_result(prepared, context, folder, earlier);
    } catch (const Refusal&) {
      // Resuming was refused. If a new folder was made for this attempt, remove that folder.
      if (!folder.has_run()) {
        fs::remove_all(folder.path());
      }
      throw;
    }
  }();
  if (earlier) {
    context.log.note("resuming " + earlier->id());
  }

  const std::exception_ptr failure = measure(opened, context);
  Result result = publish(folder);
  attempt.finish();
  result.failure = failure;
  workspace.cache.trim();
  return result;
}

}  // namespace ablab
