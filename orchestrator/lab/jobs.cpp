#include "lab/jobs.hpp"

#include <fmt/format.h>

#include "analysis/analyse.hpp"
#include "lab/inputs.hpp"
#include "lab/lab.hpp"
#include "lab/launcher.hpp"
#include "lab/resume.hpp"
#include "measure/planner.hpp"
#include "os/lock.hpp"
#include "os/signals.hpp"
#include "record/names.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

constexpr const char* k_launch_failed = "launch-failed";

/// Passes news on, and keeps it for the result's log.
class RunLog : public Observer {
public:
  explicit RunLog(Observer& next) : m_next(next) {}

  void note(const std::string& text) override {
    record(text);
    m_next.note(text);
  }
  void warn(const std::string& text) override {
    record("warning: " + text);
    m_next.warn(text);
  }
  void progress(const std::string& text, std::optional<double> seconds_left) override {
    m_next.progress(text, seconds_left);
  }

  void record(const std::string& text) {
    m_unwritten += fmt::format("{} {}\n", utc_now("%H:%M:%S"), text);
    if (!m_file.empty()) {
      append_file(m_file, std::exchange(m_unwritten, ""));
    }
  }
  void write_to(const fs::path& file) {
    m_file = file;
    append_file(m_file, std::exchange(m_unwritten, ""));
  }

private:
  Observer& m_next;
  fs::path m_file;
  std::string m_unwritten;
};

void measure(Lab& lab, const ResultFolder& folder, Observer& observer) {
  Run& run = lab.run();
  Planner planner(run, folder.load_samples(run));
  Launcher launcher(run, lab.driver(), lab.scratch(), folder.logs() / "launches.log");
  observer.note(fmt::format("measuring {}", count_of(run.cells.size(), "cell")));
  while (const auto step = planner.next_step()) {
    observer.progress(fmt::format("measuring {}: {} of {} finished", cell_name(run, step->cell),
                                  planner.finished_cells(), count_of(run.cells.size(), "cell")),
                      planner.seconds_left());
    Pair pair = launcher.take_pair(*step);
    pair.start_s = planner.spent_s();
    folder.append(pair);
    if (const auto reason = planner.add(std::move(pair))) {
      folder.append_fallback(step->cell, *reason);
      observer.note(fmt::format("{} uses whole launches: {}", cell_name(run, step->cell), *reason));
    }
    for (const Warning& warning :
         step->kind == PairKind::warm_up ? lab.driver().output_warnings() : Warnings{}) {
      if (!contains(run.warnings, warning)) {
        run.warnings.push_back(warning);
        folder.save(run);
        observer.warn(warning.message);
      }
    }
  }
  run.status = Status::complete;
}

/// Removes what a killed ablab left behind.
void clear_scratch(const Cache& cache) {
  for (std::error_code absent;
       const auto& entry : fs::directory_iterator(cache.scratch(), absent)) {
    constexpr double k_day_s = 24 * 3600;
    if (file_age_s(entry.path()) > k_day_s) {
      fs::remove_all(entry.path());
    }
  }
}

}  // namespace

Result load_result(const ResultFolder& folder) {
  Run run = folder.load_run();
  Analysis analysis = analyse(run, folder.load_samples(run));
  return {folder.path(), std::move(run), std::move(analysis), nullptr};
}

Result run_experiment(const Experiment& experiment, const Workspace& workspace, Start start) {
  const MachineLock lock(workspace.observer);
  clear_scratch(workspace.cache);
  RunLog log(workspace.observer);
  Lab lab(experiment, workspace.cache, log);
  Run& run = lab.run();
  run.fingerprint = fingerprint(lab.resolved(), run);

  const auto earlier = start == Start::resume
                           ? std::optional(find_run_to_resume(run, workspace.results()))
                           : std::nullopt;
  if (earlier) {
    expect_more_to_do(*earlier, run.measure);
  }
  // A finished result may have been quoted, so more samples for it go into a new one.
  const ResultFolder folder = earlier && earlier->load_run().status == Status::partial
                                  ? *earlier
                                  : ResultFolder::create(workspace.results(), run.name);
  run.id = folder.id();
  log.write_to(folder.logs() / "run.log");
  for (const ArmRecord& arm : run.arms) {
    if (!arm.diff.empty()) {
      log.record(fmt::format("from '{}' to '{}':\n{}", run.arms[0].name, arm.name, arm.diff));
    }
  }

  lab.configure(workspace.worktrees(), folder.logs());
  lab.build();
  lab.prepare(folder.logs());
  if (earlier) {
    const Run before = earlier->load_run();
    expect_same_conditions(before, run);
    for (const Warning& warning : before.warnings) {
      if (warning.code != k_launch_failed) {
        add_unique(run.warnings, warning);
      }
    }
    folder.continue_from(*earlier);
    log.note("resuming " + earlier->id());
  }
  store_inputs(lab.resolved(), run, folder.path());
  folder.save(run);

  std::exception_ptr failure;
  try {
    measure(lab, folder, log);
  } catch (const std::exception& error) {
    failure = std::current_exception();
    log.record(error.what());
    if (!was_interrupted()) {
      run.warnings.push_back({k_launch_failed, split(error.what(), '\n').at(0)});
    }
  }
  folder.save(run);
  Result result = load_result(folder);
  result.failure = failure;
  write_file(folder.path() / "report.md", render_markdown(result.run, result.analysis));
  write_file(folder.path() / "result.json",
             render_json(result.run, result.analysis, "results/" + run.id));
  workspace.cache.trim();
  return result;
}

Plan plan_experiment(const Experiment& experiment, const Workspace& workspace) {
  const MachineLock lock(workspace.observer);
  Lab lab(experiment, workspace.cache, workspace.observer);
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
