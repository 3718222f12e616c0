#include "pipeline/launcher.hpp"

#include <fmt/format.h>

#include <deque>
#include <span>

#include "base/units.hpp"
#include "bench/traces.hpp"
#include "platform/signals.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

/// The fraction of a launch's wall time that was idle. Busy time is the main thread's runnable time
/// or the CPU time per CPU, whichever is larger. A process that kept at most one CPU busy, such as
/// a wrapper script, is treated as having one CPU.
double idle_share(const ProcessResult& finished, size_t cpus) {
  const double width = finished.cpu_s > 1.05 * finished.wall_s ? static_cast<double>(cpus) : 1;
  return std::max(1 - std::max(finished.runnable_s, finished.cpu_s / width) / finished.wall_s, 0.0);
}

/// Merges `part`, a launch that measured some of the metrics, into `whole`. Unmeasured metrics are
/// 0, so taking the maximum picks the measured value. For peak memory it picks the highest peak.
void add_part(Launch& whole, const Launch& part) {
  for (size_t metric = 0; metric < part.values.size(); ++metric) {
    if (part.values[metric] > whole.values[metric] && metric < part.notations.size()) {
      whole.notations[metric] = part.notations[metric];
    }
    whole.values[metric] = std::max(whole.values[metric], part.values[metric]);
  }
  whole.repetitions_s[0] += part.repetitions_s[0];
  for (const auto time : {&Launch::wall_s, &Launch::cpu_s, &Launch::system_s}) {
    whole.*time += part.*time;
  }
  whole.peak_bytes = std::max(whole.peak_bytes, part.peak_bytes);
  for (const std::string& line : part.complaints) {
    add_unique(whole.complaints, line);
  }
}

Strings gpus_of(const PreparedExperiment& prepared) {
  Strings gpus;
  for (const PreparedArm& arm : prepared.entries.at(0).benchmark->findings().arms) {
    append(gpus, arm.gpus);
  }
  return gpus;
}

}  // namespace

Launcher::Launcher(const PreparedExperiment& prepared, fs::path scratch, fs::path log)
    : m_prepared(prepared),
      m_scratch(std::move(scratch)),
      m_log(std::move(log)),
      m_gpus(gpus_of(prepared)) {}

Pair Launcher::take_pair(const PairPlan& plan, Warnings& warnings) {
  // Suspending ablab, as with Ctrl-Z, invalidates a pair's timings, so that pair is repeated.
  while (true) {
    const int before = suspensions();
    try {
      Pair pair = try_parts(plan, warnings);
      if (suspensions() == before) {
        return pair;
      }
    } catch (const OperationError&) {
      if (suspensions() == before) {
        throw;
      }
    }
  }
}

Pair Launcher::try_parts(const PairPlan& plan, Warnings& warnings) {
  const double start_s = now_s();
  PairPlan part = plan;
  Pair pair;
  for (auto& metrics :
       m_prepared.entry_of(m_prepared.run.cells[plan.cell]).benchmark->split(plan)) {
    part.metrics = std::move(metrics);
    const Pair own = try_pair(part, warnings);
    if (pair.launches.empty()) {
      pair = own;
    } else {
      for (size_t arm = 0; arm < own.launches.size(); ++arm) {
        add_part(pair.launches[arm], own.launches[arm]);
      }
    }
  }
  pair.load = m_load.take();
  pair.load.gpu = m_gpus.take();
  pair.wall_s = now_s() - start_s;
  return pair;
}

Pair Launcher::try_pair(const PairPlan& plan, Warnings& warnings) {
  const double start_s = now_s();
  const Cell& cell = m_prepared.run.cells[plan.cell];
  PreparedBenchmark& benchmark = *m_prepared.entry_of(cell).benchmark;
  // Copy every arm's files into place first, so that no copying happens between timed launches.
  std::deque<ScratchFolder> folders;
  std::vector<Trial> trials;
  std::vector<TimeSlicedCommand> sliced;
  for (const size_t arm : plan.order) {
    Trial& trial = trials.emplace_back(
        benchmark.make_trial({cell, arm, plan, folders.emplace_back(m_scratch).path()}));
    trial.command.timeout_s = m_prepared.run.measure.timeout_s;
    sliced.push_back({trial.command, plan.slices_s.empty() ? 0 : plan.slices_s[arm]});
  }

  std::vector<TimedLaunch> timed;
  if (plan.kind == PairKind::turns) {
    timed = take_turns(sliced, trials[0].is_mark, plan.random);
  } else if (plan.kind == PairKind::lockstep) {
    timed = benchmark.run_in_lockstep(cell, plan, sliced);
  }
  // After one arm fails, still launch the others, to learn whether they fail too.
  while (timed.size() < trials.size() && (timed.empty() || !timed.back().finished.timed_out)) {
    Trial& trial = trials[timed.size()];
    timed.push_back({trial.launch(trial.command), {}});
  }
  Pair pair{.cell = plan.cell,
            .kind = plan.kind,
            .cpus = trials[0].command.cpus.size(),
            .order = plan.order,
            .launches = std::vector<Launch>(plan.order.size()),
            .is_probe = plan.is_probe};
  const bool was_abandoned =
      is_interleaved(plan.kind) &&
      std::ranges::any_of(timed, [](const TimedLaunch& one) { return !one.finished.ok(); });
  std::vector<LaunchError> errors;
  for (size_t position = 0; position < timed.size(); ++position) {
    const size_t arm = plan.order[position];
    try {
      if (!was_abandoned || !timed[position].finished.ok()) {
        pair.launches[arm] = read(plan, trials[position], timed[position], warnings);
      }
    } catch (const BadOutput& error) {
      errors.push_back(
          error_for(plan, arm, trials[position].command, timed[position].finished, error));
    }
  }
  if (!errors.empty()) {
    LaunchError& first = errors[0];
    first.pair.wall_s = now_s() - start_s;
    for (size_t position = 0; position < plan.order.size(); ++position) {
      if (position >= timed.size() || (was_abandoned && timed[position].finished.ok())) {
        first.pair.unfinished.push_back(plan.order[position]);
      }
    }
    for (const LaunchError& other : std::span(errors).subspan(1)) {
      append(first.pair.arms, other.pair.arms);
      first.is_final |= other.is_final;
    }
    throw LaunchError(first);
  }
  // A child's peak RSS is never reported below ablab's own. If no arm's peak is higher than
  // ablab's, the true peaks are unknown, so record 0.
  const bool comparable =
      std::ranges::any_of(timed, [](const TimedLaunch& one) { return one.finished.peak_is_own; });
  for (Launch& launch : pair.launches) {
    launch.values.push_back(comparable ? launch.peak_bytes / k_mebibyte : 0);
  }
  const Trace baseline = std::exchange(pair.launches[0].trace, {});
  for (Launch& launch : std::span(pair.launches).subspan(1)) {
    launch.operations =
        compare_traces(baseline, std::exchange(launch.trace, {}), launch.repetitions_s.size());
  }
  return pair;
}

Launch Launcher::read(const PairPlan& plan, const Trial& trial, const TimedLaunch& timed,
                      Warnings& warnings) const {
  const Command& command = trial.command;
  const ProcessResult& finished = timed.finished;
  if (!finished.ok()) {
    throw BadOutput(finished.failure);
  }
  Launch launch = trial.read(timed, warnings);
  if (plan.is_first) {
    append_file(m_log, transcript(command, finished));
  }

  if (finished.had_strays) {
    launch.no_turns = "it starts a process in another group, which cannot be paused";
  }
  launch.wall_s = finished.wall_s;
  launch.cpu_s = finished.cpu_s;
  launch.system_s = finished.system_s;
  launch.exit_code = finished.exit_code;
  launch.idle = trial.only_computes ? 0 : idle_share(finished, command.cpus.size());
  launch.peak_bytes = finished.peak_bytes;
  launch.touched_bytes = finished.touched_bytes;
  launch.pauses = timed.timeline.turns.size();
  launch.pauses_in_clock = timed.timeline.pauses_in_clock;
  return launch;
}

LaunchError Launcher::error_for(const PairPlan& plan, size_t arm, const Command& command,
                                const ProcessResult& finished, const BadOutput& error) const {
  append_file(m_log, transcript(command, finished));
  const std::string last_words = trim(indented_tail(finished.err, 1));
  return {child_error(fmt::format("launching '{}' for {}", m_prepared.run.arms[arm].name,
                                  cell_name(m_prepared.run, plan.cell)),
                      error.what(), command, finished, m_log),
          {.cell = plan.cell,
           .kind = plan.kind,
           .arms = {arm},
           .cause = last_words.empty() ? error.what()
                                       : fmt::format("{} after '{}'", error.what(), last_words),
           .timed_out = finished.timed_out},
          dynamic_cast<const AmbiguousFigure*>(&error) != nullptr};
}

}  // namespace ablab
