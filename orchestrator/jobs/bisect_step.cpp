#include "jobs/bisect_step.hpp"

#include <fmt/format.h>

#include "analysis/checks.hpp"
#include "analysis/predictions.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/launcher.hpp"
#include "pipeline/resume.hpp"
#include "platform/signals.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_tries = 3;

std::string first_line(const std::exception& error) {
  return split(error.what(), '\n').at(0);
}

}  // namespace

StepRunner::StepRunner(const Experiment& experiment, Bisection& bisection, ResultFolder folder,
                       git::Upstreams& upstreams, Cache& cache, RunLog& log)
    : m_experiment(experiment),
      m_bisection(bisection),
      m_folder(std::move(folder)),
      m_upstreams(upstreams),
      m_cache(cache),
      m_log(log) {}

Experiment StepRunner::experiment_for(const StepQuestion& question, size_t number) const {
  const auto commit = [&](size_t commit_index) { return m_bisection.history[commit_index].commit; };
  Experiment experiment = m_experiment;
  for (const size_t commit_index : question.launched()) {
    experiment.arms.push_back(
        {.name = short_id(commit(commit_index)), .ref = commit(commit_index)});
  }
  if (question.kind == StepKind::table || question.kind == StepKind::revert) {
    experiment.arms[0].name = "without";
    experiment.arms[1].name = "with";
  }
  if (question.kind == StepKind::revert) {
    experiment.arms[0].changes = {
        {Direction::revert, fmt::format("{}..{}", experiment.arms[0].ref, experiment.arms[1].ref)}};
    experiment.arms[0].ref = experiment.arms[1].ref = m_bisection.history.back().commit;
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
  return experiment;
}

void StepRunner::set_up(Lab& lab, const ResultFolder& folder) const {
  lab.run().id = fmt::format("{}/steps/{}", m_folder.id(), folder.id());
  lab.run().fingerprint = fingerprint(lab.resolved(), lab.run());
  lab.configure(lab.scratch() / "worktrees", folder.logs());
  lab.build();
  lab.prepare(folder.logs());
}

void StepRunner::compare_ends() {
  const StepQuestion question{StepKind::ends, {0, m_bisection.history.size() - 1}};
  const ResultFolder folder = m_folder.step(0);
  const double start_s = now_s();
  Lab lab(experiment_for(question, 0), m_upstreams, m_cache, m_log,
          {.across_commits = true, .brief = true});
  set_up(lab, folder);
  m_recipes = lab.recipes();
  m_objects_by_source = lab.objects_by_source();
  if (m_bisection.steps.empty()) {
    const double build_s = now_s() - start_s;
    m_bisection.steps.push_back(take(question, lab, folder));
    m_bisection.steps[0].build_s = build_s;
  } else {
    lab.run().argument_files = digest_argument_files(lab, 0);
    expect_same_conditions(folder.load_run(), lab.run());
  }
  if (m_bisection.followed) {
    m_cell = lab.run().cells.at(m_bisection.followed->cell);
    m_metric = lab.run().metrics.at(m_bisection.followed->metric).name;
  }
}

BisectStep StepRunner::ask(const StepQuestion& question) {
  const size_t number = m_bisection.steps.size();
  const ResultFolder folder = m_folder.step(number);
  const bool whole = question.kind == StepKind::table;
  const double start_s = now_s();
  std::optional<Lab> lab;
  BisectStep step{.kind = question.kind, .commits = question.commits, .answer = Answer::skipped};
  try {
    lab.emplace(experiment_for(question, number), m_upstreams, m_cache, m_log,
                LabOptions{.across_commits = true,
                           .brief = !whole,
                           .recipes = m_recipes,
                           .only = whole ? std::nullopt : m_cell});
    set_up(*lab, folder);
    followed_in(lab->run());
  } catch (const std::runtime_error& error) {
    // The other arms have been built before.
    if (was_interrupted() || is_disk_full(error.what()) || question.kind == StepKind::confirm ||
        question.kind == StepKind::remaining_range) {
      throw;
    }
    m_log.record(error.what());
    step.remark = first_line(error);
    step.faulty =
        question.kind == StepKind::split ? std::optional(question.commits[1]) : std::nullopt;
    if (question.kind == StepKind::revert && dynamic_cast<const NoChange*>(&error) != nullptr) {
      step.answer = Answer::undone;
      step.remark = "a later commit has reverted it";
    }
  }
  const double build_s = now_s() - start_s;
  if (step.remark.empty()) {
    step = take(question, *lab, folder);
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
  // A suite's cases come and go.
  followed.metric = static_cast<size_t>(std::ranges::find(run.metrics, m_metric, &Metric::name) -
                                        run.metrics.begin());
  if (followed.cell == run.cells.size() || followed.metric == run.metrics.size()) {
    throw OperationError(followed.name + " cannot be measured there");
  }
  return followed;
}

BisectStep StepRunner::take(const StepQuestion& question, Lab& lab, const ResultFolder& folder) {
  Run& run = lab.run();
  const bool begun = folder.has_run() && folder.load_run().fingerprint == run.fingerprint;
  if (!begun) {
    folder.discard_samples();
  }
  std::optional<StepReading> reading = read_identities(question, run);
  if (!reading && !lab.check(folder.logs())) {
    reading = {question.kind == StepKind::ends ? Answer::undecided : Answer::skipped,
               {},
               check_warnings(run)[0].message};
  }
  run.status = reading ? Status::complete : Status::partial;
  open_result(lab, folder, begun ? std::optional(folder) : std::nullopt);

  BisectStep step{.kind = question.kind, .commits = question.commits};
  const std::optional<FollowedRow> followed = followed_in(run);
  std::exception_ptr failure;
  for (size_t tries = 1; !reading && tries <= k_max_tries; ++tries) {
    failure = measure(lab, folder, m_log, [&](const Samples& samples, size_t cell) {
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
  }
  blame_unequal_work(question, samples, step);
  return step;
}

/// A timeout is dear, so it is tried again only for a commit that has been seen to finish.
bool StepRunner::may_be_chance(const StepQuestion& question,
                               const std::exception_ptr& failure) const {
  try {
    std::rethrow_exception(failure);
  } catch (const LaunchError& error) {
    const bool is_new =
        question.kind == StepKind::ends ||
        (question.kind == StepKind::split && question.launched()[error.arm] == question.commits[1]);
    const bool is_expected = question.kind == StepKind::confirm && m_bisection.timeout_is_slow;
    return !was_interrupted() && !(error.timed_out && (is_new || is_expected));
  }
}

void StepRunner::blame_launch(const StepQuestion& question, const Run& run,
                              const std::exception_ptr& failure, BisectStep& step) {
  try {
    std::rethrow_exception(failure);
  } catch (const LaunchError& error) {
    const bool slow = error.timed_out && m_bisection.timeout_is_slow;
    if (was_interrupted() || is_disk_full(error.what()) ||
        (question.kind == StepKind::ends && !error.timed_out)) {
      throw;
    }
    if (question.kind == StepKind::ends && !slow) {
      throw OperationError(
          fmt::format("{}\nRaise measure.timeout, or add --timeout-is-slow to look for the commit "
                      "that began it.",
                      error.what()));
    }
    step.answer = slow ? Answer::timed_out : Answer::skipped;
    step.faulty = question.launched()[error.arm];
    step.remark = first_line(error);
    if (question.kind == StepKind::ends) {
      const bool is_loss = error.arm == 1;
      m_bisection.followed = {error.cell, 0, cell_name(run, error.cell),
                              is_loss == (run.metrics[0].better == Better::lower), is_loss};
    }
  }
}

void StepRunner::blame_unequal_work(const StepQuestion& question, const Samples& samples,
                                    BisectStep& step) const {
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

}  // namespace ablab
