#include "pipeline/measure.hpp"

#include <fmt/format.h>

#include "analysis/analyse.hpp"
#include "analysis/inspections.hpp"
#include "bench/figures.hpp"
#include "bench/stable_output.hpp"
#include "judge/turns.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/inspect.hpp"
#include "pipeline/launcher.hpp"
#include "pipeline/resume.hpp"
#include "pipeline/watched_files.hpp"
#include "planner/planner.hpp"
#include "platform/signals.hpp"
#include "report/content.hpp"
#include "store/privacy.hpp"

namespace ablab {
namespace {

constexpr const char* k_launch_failed = "launch-failed";
constexpr const char* k_not_inspected = "the run ended before that was inspected";
/// How long a review measures when all arms are the same program.
constexpr double k_identical_code_s = 3;
/// After its first regression, a review waits at most this long for cases that are close to a
/// verdict. A large suite always has such a case, so the wait needs a limit.
constexpr double k_after_first_loss_s = 10;

/// On resuming, copies each function's share of the run time from the earlier run's profiles.
void take_shares(const std::vector<FileChange>& earlier, std::vector<FileChange>& changes) {
  for (size_t index = 0; earlier.size() == changes.size() && index < changes.size(); ++index) {
    changes[index].functions = earlier[index].functions;
  }
}

/// Times each step from the end of the previous step, so that the gaps count against the budget.
class Stopwatch {
public:
  /// Returns the time since the last lap. If ablab was suspended (Ctrl-Z) during the lap, returns
  /// `own_s`, the caller's own figure for the step's duration.
  double lap_s(double own_s) {
    const double start_s = std::exchange(m_start_s, now_s());
    const int before = std::exchange(m_suspensions, suspensions());
    return before == m_suspensions ? m_start_s - start_s : own_s;
  }

private:
  double m_start_s = now_s();
  int m_suspensions = suspensions();
};

/// Makes and stores the inspections and the pairs that the planner asks for.
class Measurement {
public:
  Measurement(const OpenResult& result, PipelineContext& context)
      : m_result(result),
        m_prepared(result.prepared),
        m_run(result.prepared.run),
        m_folder(result.folder),
        m_context(context),
        m_layouts(m_prepared),
        m_profiles(context.cache),
        m_planner(m_run, m_folder.load_samples(m_run)),
        m_launcher(m_prepared, context.scratch.path(), m_folder.logs() / "launches.log"),
        m_watched(m_prepared, context.cache),
        m_scrub(m_run) {}

  void run(const StopEarly& stop_early) {
    const std::string cells = count_of(m_run.cells.size(), "case");
    m_context.log.note("measuring " + cells);
    while (const auto plan = inspect_and_plan()) {
      m_context.log.progress(
          fmt::format("measuring {}: {} of {} finished", cell_name(m_run, plan->cell),
                      m_planner.finished_cells(), cells),
          m_planner.seconds_left());
      if (!stop_early) {
        m_context.log.show_interim(
            [&] { return interim_table(m_run, analyse(m_run, m_planner.samples())); });
      }
      if (plan->kind == PairKind::turns && gives_up_turns(plan->cell)) {
        continue;
      }
      try {
        take(*plan);
      } catch (const LaunchError& error) {
        record(*plan, error);
        continue;
      }
      if (stop_early ? stop_early(m_planner.samples(), plan->cell) : has_its_answer()) {
        break;
      }
    }
    // A cell that failed in every arm is just left out. Throw if a cell failed in only some arms,
    // or if every cell failed.
    for (const LaunchError& error : m_given_up) {
      if (error.pair.arms.size() < m_run.arms.size() || m_given_up.size() == m_run.cells.size()) {
        throw LaunchError(error);
      }
    }
  }

private:
  /// Whether a review has learnt enough to stop early. Stopping avoids spending the whole budget on
  /// proving that the remaining rows did not change.
  bool has_its_answer() {
    const std::optional<double>& patience_s = m_prepared.experiment.patience_s;
    if (patience_s && std::ranges::all_of(m_run.cells, &Cell::is_all_controls)) {
      return m_planner.spent_s() >= k_identical_code_s &&
             std::ranges::all_of(m_planner.samples(),
                                 [](const CellSamples& cell) { return cell.has_counted_pairs(); });
    }
    if (patience_s && !traits_of(m_run).runs_any_command) {
      return (m_planner.spent_s() >= *patience_s && m_planner.has_settled_news()) ||
             (m_planner.is_settled() && !warn_of_code_not_run(m_run).empty());
    }
    if (!patience_s || !m_planner.has_lost()) {
      return false;
    }
    const double spent_s = m_planner.spent_s();
    m_first_loss_s = std::min(m_first_loss_s, spent_s);
    return spent_s >= *patience_s &&
           (!m_planner.is_near_a_verdict() || spent_s >= m_first_loss_s + k_after_first_loss_s);
  }

  std::optional<PairPlan> inspect_and_plan() {
    if (!m_planner.next_inspection()) {
      return m_planner.next_pair();
    }
    while (const auto cell = m_planner.next_inspection()) {
      inspect_cell(*cell);
    }
    for (FileChange& change : m_run.file_changes) {
      std::ranges::stable_sort(change.functions, std::greater{}, &FunctionChange::share);
    }
    m_folder.save(m_run);
    for (const Warning& warning : warn_of_code_not_run(m_run)) {
      m_context.log.warn(warning.message);
    }
    return m_planner.next_pair();
  }

  /// Arms that take turns are all alive at once, so they may conflict over a shared resource. If
  /// they do, switches the cell to one launch at a time and returns true. Checks each cell once.
  bool gives_up_turns(size_t index) {
    if (only_whole_launches(m_run, index, m_planner.samples()[index]) ||
        !m_searched_for_conflicts.insert(index).second) {
      return false;
    }
    const Cell& cell = m_run.cells[index];
    const std::string conflict = m_prepared.entry_of(cell).benchmark->find_conflict_in(cell);
    store(conflict.empty() ? std::nullopt
                           : std::optional(m_planner.fall_back(index, m_scrub(conflict))));
    return !conflict.empty();
  }

  void inspect_cell(size_t index) {
    m_context.log.progress("checking and profiling " + cell_name(m_run, index), std::nullopt);
    gives_up_turns(index);
    std::vector<Inspection> found =
        inspect(m_result, index, m_layouts, m_profiles, m_context.scratch.path());
    Cell& cell = m_run.cells[index];
    for (size_t arm = 1; arm < found.size(); ++arm) {
      // The timed launches may have compared the output already. Keep their finding if this
      // inspection made no comparison of its own.
      if (found[arm].output.state == Output::unchecked &&
          cell.inspections[arm].output.remark != k_not_inspected) {
        found[arm].output = cell.inspections[arm].output;
      }
    }
    cell.inspections = std::move(found);
    cell.awaits_inspection = false;
    cell.inspection_s = m_stopwatch.lap_s(0);
    m_planner.add_inspection(index);
  }

  void take(const PairPlan& plan) {
    Warnings warnings;
    m_layouts.use(m_run.cells[plan.cell], plan.layout);
    Pair pair = m_launcher.take_pair(plan, warnings);
    pair.layout = plan.layout;
    compare_outputs(pair);
    for (size_t arm = 0; plan.cell == 0 && arm < m_run.arms.size(); ++arm) {
      m_run.arms[arm].placement = std::exchange(pair.launches[arm].placement, {});
    }
    m_watched.check_after(plan);
    pair.start_s = m_planner.spent_s();
    pair.wall_s = m_stopwatch.lap_s(pair.wall_s);
    align_figures(pair, m_planner.samples()[plan.cell], m_run.metrics);
    for (Launch& launch : pair.launches) {
      std::ranges::transform(launch.complaints, launch.complaints.begin(), m_scrub);
      // `resolution` is the rounding step of a printed figure. Ignore it if all arms run the same
      // code, since rounding then affects them equally.
      for (Notation& notation : launch.notations) {
        notation.resolution = m_run.cells[plan.cell].is_all_controls() ? 0 : notation.resolution;
      }
    }
    const auto fallback = m_planner.add(pair);
    m_folder.append(pair);
    store(fallback);
    if (std::exchange(m_is_first, false) && m_run.argument_files.empty()) {
      m_run.argument_files =
          digest_argument_files(m_prepared.experiment, m_context.cache, now_s() - m_start_s);
      m_folder.save(m_run);
    }
    // Keep only the warnings of a cell's first pair. Later pairs repeat them with other figures.
    if (plan.is_first && !warnings.empty()) {
      add_warnings(m_run, warnings, m_context.log);
      m_folder.save(m_run);
    }
  }

  void compare_outputs(Pair& pair) {
    if (!pair.launches[0].output) {
      return;
    }
    StableOutput& outputs = m_outputs[pair.cell];
    outputs.add(pair);
    Cell& cell = m_run.cells[pair.cell];
    for (size_t arm = 1; arm < cell.inspections.size(); ++arm) {
      const OutputCheck check = outputs.check(m_prepared.experiment.bench.output, cell, arm);
      OutputCheck& stored = cell.inspections[arm].output;
      // After resuming, keep the stored output check until there are enough new pairs to redo it.
      if (stored.state == Output::unchecked || outputs.has_enough_pairs()) {
        const bool is_news = std::exchange(stored, check).state != check.state;
        if (is_news && check.state == Output::differs) {
          m_folder.save(m_run);
        }
      }
    }
  }

  /// Records a failed pair, and rethrows the error if measuring cannot go on.
  void record(const PairPlan& plan, const LaunchError& error) {
    if (was_interrupted() || is_disk_full(error) || error.is_final) {
      throw LaunchError(error);
    }
    m_watched.check_after(plan);
    FailedPair failure = error.pair;
    failure.wall_s = m_stopwatch.lap_s(failure.wall_s);
    failure.cause = m_scrub(failure.cause);
    const auto fallback = m_planner.add(failure);
    m_folder.append(failure);
    m_context.log.note(split(error.what(), '\n').at(0));
    store(fallback);
    if (failure.timed_out && m_prepared.options.across_commits) {
      throw LaunchError(error);
    }
    if (m_planner.has_given_up(failure.cell)) {
      m_given_up.push_back(error);
    }
  }

  void store(const std::optional<Fallback>& fallback) {
    if (fallback) {
      m_folder.append(*fallback);
      m_context.log.note(fmt::format("{} uses whole launches: {}", cell_name(m_run, fallback->cell),
                                     fallback->reason));
    }
  }

  const OpenResult& m_result;
  PreparedExperiment& m_prepared;
  Run& m_run;
  const ResultFolder& m_folder;
  PipelineContext& m_context;
  Stopwatch m_stopwatch;
  Layouts m_layouts;
  ProfileReader m_profiles;
  Planner m_planner;
  Launcher m_launcher;
  WatchedFiles m_watched;
  Scrubber m_scrub;
  std::vector<LaunchError> m_given_up;
  std::map<size_t, StableOutput> m_outputs;
  std::set<size_t> m_searched_for_conflicts;
  bool m_is_first = true;
  double m_first_loss_s = HUGE_VAL;
  /// Set slightly early, because file modification times come from a coarse clock.
  double m_start_s = now_s() - 0.02;
};

}  // namespace

OpenResult open_result(PreparedExperiment& prepared, const PipelineContext& context,
                       const ResultFolder& folder, const std::optional<ResultFolder>& earlier) {
  Run& run = prepared.run;
  if (earlier) {
    const Run before = earlier->load_run();
    refuse_other_conditions(before, prepared, context.cache);
    run.argument_files = before.argument_files;
    run.survey = before.survey;
    for (size_t arm = 0; arm < run.arms.size(); ++arm) {
      run.arms[arm].placement = before.arms[arm].placement;
    }
    for (size_t cell = 0; cell < run.cells.size(); ++cell) {
      run.cells[cell].inspections = before.cells[cell].inspections;
      run.cells[cell].awaits_inspection = before.cells[cell].awaits_inspection;
      run.cells[cell].inspection_s = before.cells[cell].inspection_s;
      run.cells[cell].pairs_in_layout = before.cells[cell].pairs_in_layout;
      run.cells[cell].first_repetition = before.cells[cell].first_repetition;
    }
    if (!run.cells[0].inspections.empty()) {
      take_shares(before.file_changes, run.file_changes);
    }
    run.continues = earlier->path() == folder.path() ? before.continues : earlier->id();
    for (const Warning& warning : before.warnings) {
      if (warning.code != k_launch_failed) {
        add_unique(run.warnings, warning);
      }
    }
    folder.continue_from(*earlier);
    for (const char* name : {"profiles", "rerun"}) {
      if (earlier->path() != folder.path() && fs::exists(earlier->path() / name)) {
        fs::copy(earlier->path() / name, folder.path() / name,
                 fs::copy_options::overwrite_existing | fs::copy_options::recursive);
      }
    }
  }
  fs::remove(folder.json_report());
  run.set_part(store_inputs(prepared, folder.path()));
  folder.save(run);
  return {prepared, folder};
}

std::exception_ptr measure(const OpenResult& result, PipelineContext& context,
                           const StopEarly& stop_early) {
  Run& run = result.prepared.run;
  std::exception_ptr failure;
  std::erase_if(run.warnings, [](const Warning& one) { return one.code == k_launch_failed; });
  // Inspect only cells that have no inspection yet, so that resuming cannot erase a failed check.
  for (Cell& cell : run.cells) {
    if (cell.inspections.empty() && !result.prepared.options.brief) {
      cell.inspections.assign(run.arms.size(), not_inspected(k_not_inspected));
      cell.awaits_inspection = true;
    }
  }
  result.folder.save(run);
  try {
    Measurement(result, context).run(stop_early);
    run.status = Status::complete;
  } catch (const std::exception& error) {
    failure = std::current_exception();
    context.log.record(error.what());
    if (!was_interrupted()) {
      run.warnings.push_back({k_launch_failed, split(error.what(), '\n').at(0)});
    }
  }
  if (!result.prepared.options.brief) {
    std::erase_if(run.stage_times, [](const StageTime& one) { return one.stage == "inspect"; });
    run.stage_times.push_back({"inspect", inspection_seconds(run)});
  }
  result.folder.save(run);
  return failure;
}

}  // namespace ablab
