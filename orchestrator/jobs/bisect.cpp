#include "jobs/bisect.hpp"

#include <fmt/format.h>

#include <span>

#include "base/units.hpp"
#include "jobs/bisect_range.hpp"
#include "jobs/bisect_step.hpp"
#include "pipeline/fingerprint.hpp"
#include "pipeline/resume.hpp"
#include "platform/lock.hpp"
#include "record/names.hpp"
#include "report/content.hpp"
#include "search/search.hpp"

namespace ablab {
namespace {

/// Shows each step's progress, and the first step's warnings. Other messages go only to the log.
class StepProgress : public Observer {
public:
  explicit StepProgress(Observer& next) : m_next(next) {}

  void progress(const std::string& text, std::optional<double> seconds_left) override {
    m_next.progress(fmt::format("step {}: {}", step, text), seconds_left);
  }

  void warn(const std::string& text) override {
    if (step == 1) {
      m_next.warn(text);
    }
  }
  Observer& user() const { return m_next; }

  size_t step = 1;

private:
  Observer& m_next;
};

std::vector<ResultFolder> list_named(const std::string& name, const fs::path& results) {
  std::vector<ResultFolder> folders = ResultFolder::list_bisections(results);
  const std::string part = ResultFolder::id_part(name);
  std::erase_if(folders, [&](const ResultFolder& one) { return !has_text(one.id(), part); });
  return folders;
}

/// Whether the bisection in `folder` has the same range, options and experiment as `wanted`.
bool is_same_bisection(const Bisection& wanted, const ResultFolder& folder) {
  const auto question = [](const Bisection& one) {
    return std::tie(one.history.front().commit, one.history.back().commit, one.paths,
                    one.timeout_is_slow);
  };
  const Bisection stored = folder.load_bisection().value();
  // Compare fingerprints only if step 0 has run. Before that, there are no samples to protect.
  const ResultFolder ends = folder.step(0);
  return question(stored) == question(wanted) &&
         (!ends.has_run() ||
          stored_fingerprint(ends.path(), ends.load_run()) == wanted.fingerprint);
}

ResultFolder find_bisection(const Bisection& wanted, const std::string& name,
                            const fs::path& results) {
  std::vector<ResultFolder> folders = list_named(name, results);
  if (folders.empty()) {
    throw InputError(
        fmt::format("there is no bisection of '{}' in {} to resume. Run without --resume.", name,
                    results.string()));
  }
  std::ranges::reverse(folders);
  // Prefer folders whose first step ran, so that a newer attempt that failed at once is skipped.
  std::ranges::stable_sort(folders, {},
                           [](const ResultFolder& one) { return !one.step(0).has_run(); });
  for (const ResultFolder& folder : folders) {
    if (is_same_bisection(wanted, folder)) {
      return folder;
    }
  }
  const Bisection last = folders[0].load_bisection().value();
  throw Refusal(fmt::format(
      "cannot resume {}: the experiment, the options or the ends have changed since. It had --good "
      "{} --bad {}. Repeat that command, or start again without --resume.",
      folders[0].id(), short_id(last.history.front().commit),
      short_id(last.history.back().commit)));
}

/// Removes the failed `load` steps (single launches), so that they are retried. Other steps may
/// rely on those failures, so a retry keeps only the `ends` step and the successful loads.
void retry_failed_loads(Bisection& bisection) {
  const auto has_failed = [](const BisectStep& step) {
    return step.kind == StepKind::load && step.answer == Answer::skipped;
  };
  if (std::erase_if(bisection.steps, has_failed) > 0) {
    std::erase_if(bisection.steps, [](const BisectStep& step) {
      return step.kind != StepKind::ends && step.kind != StepKind::load;
    });
  }
}

/// Loads the stored steps into `bisection`. Stops at the first step that failed or ran out of
/// budget, so that the step is retried. A finished bisection continues in a copy of its folder,
/// because someone may have cited the original.
ResultFolder reopen(Bisection& bisection, const std::string& name, const fs::path& results) {
  ResultFolder folder = find_bisection(bisection, name, results);
  const std::optional<ReleaseSearch> asked =
      std::exchange(bisection, folder.load_bisection().value()).releases;
  bisection.releases = bisection.finished ? bisection.releases : asked;
  refuse_corrected(folder);
  const size_t stored_steps = bisection.steps.size();
  if (bisection.finished && bisection.status != BisectStatus::found) {
    retry_failed_loads(bisection);
  }
  const auto open = std::ranges::find_if(bisection.steps, [&](const BisectStep& step) {
    const bool is_probe = step.kind == StepKind::split && step.faulty == step.commits[1];
    const bool has_failed = step.answer == Answer::skipped && step.faulty &&
                            step.kind != StepKind::load &&
                            !(is_probe && bisection.status == BisectStatus::found);
    return has_failed || (bisection.finished && step.answer == Answer::undecided);
  });
  if (open == bisection.steps.end() && bisection.steps.size() == stored_steps) {
    return folder;
  }
  bisection.steps.erase(open, bisection.steps.end());
  bisection.findings.clear();
  if (!std::exchange(bisection.finished, false)) {
    return folder;
  }
  ResultFolder copy = ResultFolder::create(results, name + "-bisect");
  fs::copy(folder.path() / "steps", copy.path() / "steps", fs::copy_options::recursive);
  return copy;
}

std::string outlook(const Bisection& bisection, const Search& search) {
  double seconds = 0;
  double steps = 0;
  for (const BisectStep& step : std::span(bisection.steps).subspan(1)) {
    seconds += step.build_s + step.measure_s;
    steps += step.answer == Answer::missing ? 0 : 1;
  }
  const auto left = static_cast<double>(search.steps_left());
  double left_s = steps > 0 ? seconds / steps * left : 0;
  if (const BisectStep& ends = bisection.steps[0]; ends.reading) {
    // Each remaining step but the last launches one commit once. The last step is a full
    // comparison, which takes about as long as the `ends` step took.
    const double load_s =
        steps > 0 ? seconds / steps
                  : ends.build_s / 2 + ends.measure_s / static_cast<double>(ends.launches);
    left_s = load_s * (left - 1) + ends.measure_s;
  }
  return fmt::format("{}about {}{} left",
                     search.suspects() > 1 ? count_of(search.suspects(), "suspect") + ", " : "",
                     count_of(search.steps_left(), "step"),
                     left_s > 0 ? " and " + format_duration(left_s) : "");
}

/// After bisecting releases, lists the commits between the last good and the first bad release. The
/// list is optional, so a failure to read the repository is only logged.
void list_culprits_commits(Bisection& bisection, const std::string& url, PipelineContext& context) {
  const Finding* culprit = bisection.culprit_release();
  if (culprit == nullptr || url.empty()) {
    return;
  }
  try {
    bisection.releases.value().commits =
        commits_after(context.upstreams.at(url), bisection.history[culprit->from].commit,
                      bisection.history[culprit->to].commit);
  } catch (const OperationError& error) {
    context.log.record(error.what());
  }
}

void run_steps(const Experiment& experiment, const PinnedExperiment& ends, const BisectRange& range,
               Bisection& bisection, const ResultFolder& folder, PipelineContext& context,
               StepProgress& progress) {
  Observer& observer = progress.user();
  context.log.write_to(folder.logs() / "run.log");
  const auto announce = [&] {
    folder.save(bisection, ends.run);
    observer.note(step_line(bisection, bisection.steps.size() - 1));
  };
  observer.note(
      fmt::format("{} to search; {} and comparing the ends",
                  count_of(bisection.history.size() - 1, bisection.releases ? "build" : "commit"),
                  bisection.releases ? "fetching" : "building"));
  StepRunner runner(experiment, ends, bisection, folder, context);
  context.cache.trim();
  announce();
  if (!bisection.followed) {
    bisection.status =
        bisection.steps[0].answer == Answer::same ? BisectStatus::none : BisectStatus::undecided;
    return;
  }
  Search search(range.candidates(runner.objects_by_source()), *bisection.followed,
                bisection.steps[0],
                bisection.releases ? Search::History::releases : Search::History::commits);
  for (size_t index = 1; index < bisection.steps.size(); ++index) {
    search.record(bisection.steps[index]);
  }
  while (const auto question = search.next()) {
    if (bisection.steps.back().answer != Answer::missing) {
      progress.step = step_number(bisection, bisection.steps.size());
      observer.note(outlook(bisection, search));
    }
    bisection.steps.push_back(runner.ask(*question));
    search.record(bisection.steps.back());
    bisection.findings = search.findings();
    if (bisection.steps.back().answer != Answer::missing) {
      context.cache.trim();
      announce();
    }
  }
  bisection.status = search.status();
  list_culprits_commits(bisection, experiment.upstream.url, context);
}

/// The step whose table the result shows.
size_t shown_step(const Bisection& bisection) {
  if (bisection.culprit() == nullptr) {
    return 0;
  }
  const Finding& first = *bisection.culprit();
  size_t shown = 0;
  for (size_t index = 0; index < bisection.steps.size(); ++index) {
    const BisectStep& step = bisection.steps[index];
    const bool compares_it = step.kind == StepKind::confirm || step.kind == StepKind::table;
    if (compares_it && step.commits.back() == first.to && step.answer != Answer::skipped) {
      shown = index;
    }
  }
  return shown;
}

}  // namespace

Result bisect_experiment(const Experiment& experiment, const BisectRequest& request,
                         const Workspace& workspace, Start start) {
  const MachineLock lock(workspace.cache.root(), workspace.observer);
  const Attempt attempt(workspace.cache, workspace.results(), experiment.name + "-bisect");
  if (start == Start::afresh) {
    attempt.begin();
  }
  StepProgress progress(workspace.observer);
  PipelineContext context(workspace.cache, progress);
  const BisectRange range(experiment, request, context.upstreams, workspace.observer);
  Bisection bisection{
      .history = range.history(),
      .paths = request.paths,
      .timeout_is_slow = request.timeout_is_slow,
      .releases = experiment.releases.empty() ? std::nullopt : std::optional(request.follow_up)};
  const PinnedExperiment ends = pin_step(
      experiment, bisection, {StepKind::ends, {0, bisection.history.size() - 1}}, 0, context, {});
  bisection.fingerprint = ends.run.fingerprint;
  const bool died_early =
      attempt.follows_unfinished() && list_named(experiment.name, workspace.results()).empty();
  const ResultFolder folder = start == Start::resume && !died_early
                                  ? reopen(bisection, experiment.name, workspace.results())
                                  : attempt.make_folder(Start::afresh);
  if (bisection.finished && folder.has_run()) {
    return publish(folder);
  }
  folder.save(bisection, ends.run);
  attempt.finish();
  std::exception_ptr failure;
  try {
    run_steps(experiment, ends, range, bisection, folder, context, progress);
    bisection.finished = true;
  } catch (const std::exception&) {
    if (!folder.step(0).has_run()) {
      throw;
    }
    failure = std::current_exception();
  }
  folder.adopt(folder.step(shown_step(bisection)));
  folder.save(bisection, ends.run);
  Result result = publish(folder);
  result.failure = failure;
  return result;
}

}  // namespace ablab
