#include "jobs/bisect_step.hpp"

#include <fmt/format.h>

#include "analysis/predictions.hpp"
#include "judge/faults.hpp"
#include "pipeline/fingerprint.hpp"
#include "pipeline/launcher.hpp"
#include "pipeline/resume.hpp"
#include "platform/signals.hpp"
#include "record/names.hpp"
#include "source/releases.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_tries = 3;

std::string first_line(const std::exception& error) {
  return split(error.what(), '\n').at(0);
}

std::optional<cmake::ObjectsBySource> read_objects_by_source(const PreparedExperiment& prepared) {
  if (prepared.entries[0].benchmark->findings().reads_sources ||
      !prepared.experiment.releases.empty()) {
    return std::nullopt;
  }
  cmake::ObjectsBySource objects;
  for (const MatrixEntryBuilds& entry : prepared.entries) {
    for (const Variant& variant : entry.variants) {
      cmake::add_objects_by_source(variant.build.value(), objects);
    }
  }
  return objects;
}

void blame_unequal_work(const StepQuestion& question, const Samples& samples, BisectStep& step) {
  if (question.kind != StepKind::split) {
    return;
  }
  const size_t probe = question.hanging == question.commits[0] ? 0 : 1;
  samples[0].for_each_pair([&](const Pair& pair) {
    if (pair.launches[0].work != pair.launches[1].work) {
      step.answer = Answer::skipped;
      step.faulty = question.commits[1];
      step.log_ratios.clear();
      step.remark = "it does other work: " + pair.launches[probe].work;
    }
  });
}

}  // namespace

PinnedExperiment pin_step(const Experiment& without_arms, const Bisection& bisection,
                          const StepQuestion& question, size_t number, PipelineContext& context,
                          PipelineOptions options) {
  const auto commit = [&](size_t index) { return bisection.history[index].commit; };
  Experiment experiment = without_arms;
  for (const size_t commit_index : question.launched()) {
    ArmSpec& arm = experiment.arms.emplace_back(ArmSpec{.name = short_id(commit(commit_index))});
    (experiment.releases.empty() ? arm.ref : arm.release) = commit(commit_index);
  }
  if (experiment.releases.empty() &&
      (question.kind == StepKind::table || question.kind == StepKind::revert)) {
    experiment.arms[0].name = "without";
    experiment.arms[1].name = "with";
  }
  if (question.kind == StepKind::revert) {
    experiment.arms[0].changes = {
        {Direction::revert, fmt::format("{}..{}", experiment.arms[0].ref, experiment.arms[1].ref)}};
    experiment.arms[0].ref = experiment.arms[1].ref = bisection.history.back().commit;
  }
  experiment.upstream.ref = experiment.arms[0].ref;
  experiment.upstream.commit.clear();
  experiment.measure.seed += number;
  if (question.hanging) {
    MeasureSpec& measure = experiment.measure;
    measure.schedule = Schedule::launches;
    measure.min_pairs = std::max(measure.min_pairs, k_pairs_without_hang);
    measure.max_pairs = std::max(measure.max_pairs, measure.min_pairs);
  }
  options.across_commits = true;
  options.only_steers = question.only_steers();
  options.brief = question.kind != StepKind::table;
  return pin(experiment, context, std::move(options));
}

StepRunner::StepRunner(const Experiment& experiment, const PinnedExperiment& ends,
                       Bisection& bisection, ResultFolder folder, PipelineContext& context)
    : m_experiment(experiment),
      m_bisection(bisection),
      m_folder(std::move(folder)),
      m_context(context),
      m_end_trees(tree_readers(ends.sources)) {
  // Every step uses the sandbox settings that were chosen for the range's two ends.
  m_experiment.sandbox = ends.experiment.sandbox;
  const ResultFolder step_folder = m_folder.step(0);
  const double start_s = now_s();
  PreparedExperiment prepared = prepare_step(ends, step_folder);
  m_objects_by_source = read_objects_by_source(prepared);
  if (bisection.steps.empty()) {
    const double build_s = now_s() - start_s;
    bisection.steps.push_back(
        take({StepKind::ends, {0, bisection.history.size() - 1}}, prepared, step_folder));
    bisection.steps[0].build_s = build_s;
  } else {
    refuse_other_conditions(step_folder.load_run(), prepared, context.cache);
  }
  if (bisection.followed) {
    m_cell = prepared.run.cells.at(bisection.followed->cell);
    m_metric = prepared.run.metrics.at(bisection.followed->metric).name;
  }
}

PreparedExperiment StepRunner::prepare_step(const PinnedExperiment& pinned,
                                            const ResultFolder& folder) const {
  PreparedExperiment prepared = make_ready(pinned, m_context, folder.logs());
  prepared.run.id = fmt::format("{}/steps/{}", m_folder.id(), folder.id());
  return prepared;
}

BisectStep StepRunner::ask(const StepQuestion& question) {
  const size_t number = m_bisection.steps.size();
  const ResultFolder folder = m_folder.step(number);
  const double start_s = now_s();
  std::optional<PreparedExperiment> prepared;
  BisectStep step{.kind = question.kind, .commits = question.commits, .answer = Answer::skipped};
  try {
    const bool is_table = question.kind == StepKind::table;
    // Take the default build options from the range's two ends, so all commits are built alike.
    // Only a `table` step measures everything. Other steps measure just the row being bisected.
    const PipelineOptions options{.reference_trees = m_end_trees,
                                  .only = is_table ? std::nullopt : m_cell,
                                  .only_metric = is_table ? "" : m_metric};
    prepared.emplace(prepare_step(
        pin_step(m_experiment, m_bisection, question, number, m_context, options), folder));
    followed_in(prepared->run);
  } catch (const std::runtime_error& error) {
    // Rethrow errors that are not the tested commit's fault. An error in a `confirm` or
    // `remaining_range` step is never its fault, since those steps' commits were built before.
    if (was_interrupted() || is_disk_full(error) ||
        dynamic_cast<const NetworkError*>(&error) != nullptr || has_worked(question) ||
        question.kind == StepKind::confirm || question.kind == StepKind::remaining_range) {
      throw;
    }
    m_context.log.record(error.what());
    step.remark = first_line(error);
    step.faulty = question.probe();
    if (step.faulty && dynamic_cast<const MissingRelease*>(&error) != nullptr) {
      return {question.kind, question.commits, Answer::missing, {}, step.faulty};
    }
    if (question.kind == StepKind::revert && dynamic_cast<const NoChange*>(&error) != nullptr) {
      step.answer = Answer::undone;
      step.remark = "a later commit has reverted it";
    }
  }
  const double build_s = now_s() - start_s;
  if (step.remark.empty()) {
    step = question.kind == StepKind::load ? load(question, prepared.value(), folder)
                                           : take(question, prepared.value(), folder);
  }
  step.build_s = build_s;
  return step;
}

std::optional<FollowedRow> StepRunner::followed_in(const Run& run) const {
  if (!m_cell) {
    return std::nullopt;
  }
  const auto cell = std::ranges::find_if(run.cells, [&](const Cell& one) {
    return one.tier == m_cell->tier && same_workload(one, *m_cell);
  });
  FollowedRow followed = m_bisection.followed.value();
  followed.cell = static_cast<size_t>(cell - run.cells.begin());
  // A suite's metrics differ between commits, so the metric is found by its name.
  followed.metric = static_cast<size_t>(std::ranges::find(run.metrics, m_metric, &Metric::name) -
                                        run.metrics.begin());
  if (followed.cell == run.cells.size() || followed.metric == run.metrics.size()) {
    throw OperationError(followed.name + " cannot be measured there");
  }
  return followed;
}

bool StepRunner::has_worked(const StepQuestion& question) const {
  return question.kind == StepKind::load &&
         std::ranges::any_of(m_bisection.steps, [&](const BisectStep& step) {
           return step.reading && contains(step.commits, question.commits[0]);
         });
}

BisectStep StepRunner::load(const StepQuestion& question, const PreparedExperiment& prepared,
                            const ResultFolder& folder) {
  const FollowedRow followed = followed_in(prepared.run).value();
  const ResultFolder ends = m_folder.step(0);
  PairPlan plan = plan_pair(
      prepared.run, followed.cell,
      ends.load_samples(ends.load_run()).at(m_bisection.followed.value().cell), PairKind::launches);
  plan.is_first = true;
  m_context.log.progress("loading " + prepared.run.arms[0].name, std::nullopt);
  BisectStep step{.kind = question.kind, .commits = question.commits, .answer = Answer::measured};
  const double start_s = now_s();
  Launcher launcher(prepared, m_context.scratch.path(), folder.logs() / "launches.log");
  while (!step.reading && !step.faulty) {
    try {
      Warnings unused;
      ++step.launches;
      step.reading = launcher.take_pair(plan, unused).launches[0].values[followed.metric];
    } catch (const LaunchError& error) {
      const bool gives_up = step.launches == k_max_tries || error.pair.timed_out;
      if (was_interrupted() || is_disk_full(error) || (gives_up && has_worked(question))) {
        throw;
      }
      if (gives_up) {
        step.answer = Answer::skipped;
        step.faulty = question.probe();
        step.remark = first_line(error);
      }
    }
  }
  step.measure_s = now_s() - start_s;
  return step;
}

BisectStep StepRunner::take(const StepQuestion& question, PreparedExperiment& prepared,
                            const ResultFolder& folder) {
  Run& run = prepared.run;
  const bool begun =
      folder.has_run() && stored_fingerprint(folder.path(), folder.load_run()) == run.fingerprint;
  if (!begun) {
    folder.discard_samples();
  }
  std::optional<StepReading> reading = read_identities(question, run);
  if (!reading) {
    run = run_checks(prepared, m_context, folder.logs());
  }
  if (const Doubts unmet = check_expectations(run); !unmet.empty()) {
    reading = {question.kind == StepKind::ends ? Answer::undecided : Answer::skipped,
               {},
               unmet[0].sentence};
  }
  run.status = reading ? Status::complete : Status::partial;
  const OpenResult opened =
      open_result(prepared, m_context, folder, begun ? std::optional(folder) : std::nullopt);

  BisectStep step{.kind = question.kind, .commits = question.commits};
  const std::optional<FollowedRow> followed = followed_in(run);
  std::exception_ptr failure;
  for (size_t tries = 1; !reading && tries <= k_max_tries; ++tries) {
    failure = measure(opened, m_context, [&](const Samples& samples, size_t cell) {
      return is_settled(question, followed, run, samples, cell);
    });
    if (!failure || !may_be_chance(question, failure)) {
      break;
    }
  }
  const Samples samples = folder.load_samples(run);
  for (const CellSamples& cell : samples) {
    cell.for_each_pair([&](const Pair& pair) {
      step.launches += pair.launches.size();
      step.measure_s += pair.wall_s;
    });
  }
  if (failure) {
    blame_launch(question, run, failure, step);
    return step;
  }
  if (!reading) {
    reading = read_samples(question, followed, run, samples);
  }
  step.answer = reading->answer;
  step.log_ratios = reading->log_ratios;
  step.remark = reading->remark;
  if (step.answer == Answer::skipped && question.kind == StepKind::split) {
    step.faulty = question.commits[1];
  }
  if (question.kind == StepKind::ends) {
    m_bisection.followed = reading->followed;
    // Setting `step.reading` makes the search judge each commit by a single launch. One launch
    // cannot run the checks or catch an occasional timeout, so leave it unset if either is needed.
    step.reading = m_experiment.checks.empty() && !m_bisection.timeout_is_slow ? reading->last_value
                                                                               : std::nullopt;
  }
  blame_unequal_work(question, samples, step);
  return step;
}

/// Whether the failure is a timeout that is worth retrying. A retry is slow, so the commit must
/// have finished a launch before. Failures other than timeouts were already retried by measure().
bool StepRunner::may_be_chance(const StepQuestion& question,
                               const std::exception_ptr& failure) const {
  try {
    std::rethrow_exception(failure);
  } catch (const LaunchError& error) {
    const bool is_new = question.kind == StepKind::ends ||
                        (question.kind == StepKind::split &&
                         question.launched()[error.pair.arms[0]] == question.commits[1]);
    const bool is_expected = question.kind == StepKind::confirm && m_bisection.timeout_is_slow;
    return !was_interrupted() && error.pair.timed_out && !is_new && !is_expected;
  }
}

void StepRunner::blame_launch(const StepQuestion& question, const Run& run,
                              const std::exception_ptr& failure, BisectStep& step) {
  try {
    std::rethrow_exception(failure);
  } catch (const LaunchError& error) {
    const bool slow = error.pair.timed_out && m_bisection.timeout_is_slow;
    if (was_interrupted() || is_disk_full(error) ||
        (question.kind == StepKind::ends && !error.pair.timed_out)) {
      throw;
    }
    if (question.kind == StepKind::ends && !slow) {
      throw OperationError(
          fmt::format("{}\nRaise measure.timeout, or add --timeout-is-slow to look for the commit "
                      "that began it.",
                      error.what()));
    }
    step.answer = slow ? Answer::timed_out : Answer::skipped;
    step.faulty = question.launched()[error.pair.arms[0]];
    step.remark = first_line(error);
    if (question.kind == StepKind::ends) {
      const bool is_loss = error.pair.arms[0] == 1;
      m_bisection.followed = {error.pair.cell, 0, cell_name(run, error.pair.cell),
                              is_loss == (run.metrics[0].better == Better::lower), is_loss};
    }
  }
}

}  // namespace ablab
