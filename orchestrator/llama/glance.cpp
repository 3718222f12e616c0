#include "llama/glance.hpp"

#include <cmath>
#include <deque>

#include "bench/traces.hpp"
#include "llama/spans.hpp"
#include "record/names.hpp"

namespace ablab::llama {
namespace {

/// With a `tiny` model, a short test is repeated until it has processed about this many tokens.
constexpr int k_glance_tokens = 32;
constexpr double k_glance_slice_s = 0.004;
/// Operations below this share of the time are ignored. They take a few microseconds, so the cost
/// of reading the clock blurs them.
constexpr double k_least_share = 0.001;

/// Replaces each timing by the median for its operation, so that one stall cannot skew a short run.
Trace without_stalls(Trace trace) {
  const std::vector<double> medians =
      quantile_by_operation(trace.spans, trace.operations.size(), 0.5);
  for (Trace::Span& span : trace.spans) {
    span.time_s = medians[span.operation];
  }
  return trace;
}

Glance compare_launches(const Launch& baseline, const Launch& own) {
  std::map<std::string, std::pair<double, double>> by_name;
  double total_s = 0;
  double own_total_s = 0;
  for (const OperationTime& time : compare_traces(
           without_stalls(baseline.trace), without_stalls(own.trace), own.repetitions_s.size())) {
    auto& [baseline_s, own_s] = by_name[operation_name(time.operation)];
    baseline_s += time.baseline_s;
    own_s += time.time_s;
    total_s += time.baseline_s;
    own_total_s += time.time_s;
  }
  Glance glance{std::log(total_s > 0 ? own_total_s / total_s : baseline.values[0] / own.values[0])};
  for (const auto& [name, times] : by_name) {
    const double share = std::min(std::max(times.first, times.second) / total_s, 1.0);
    if (share > k_least_share && times.first > 0 && times.second > 0) {
      glance.operations[name] = std::log(times.second / times.first) * std::sqrt(share);
    }
  }
  return glance;
}

}  // namespace

std::optional<Glance> take_glance(Programs& bench, const Cell& cell, bool baseline_starts,
                                  const fs::path& log) {
  const double start_s = now_s();
  const TestShape test = parse_test_name(cell.test).value();
  const int repetitions = cell.model.starts_with("synthetic/tiny")
                              ? k_glance_tokens / (test.prompt + test.generated)
                              : 1;
  const PairPlan plan{
      .kind = cell.has_lockstep ? PairKind::lockstep : PairKind::launches,
      .order = baseline_starts ? std::vector<size_t>{0, 1} : std::vector<size_t>{1, 0},
      .repetitions = static_cast<size_t>(std::max(repetitions, 1))};
  std::deque<ScratchFolder> folders;
  std::vector<Trial> trials;
  std::vector<TimeSlicedCommand> commands;
  for (const size_t arm : plan.order) {
    Trial& trial = trials.emplace_back(
        bench.make_trial({cell, arm, plan, folders.emplace_back(bench.setup().scratch).path()}));
    trial.command.timeout_s = bench.setup().experiment.measure.timeout_s;
    mark_untimed_steps(trial.command, test, true);
    commands.push_back({trial.command, k_glance_slice_s});
  }
  const std::vector<TimedLaunch> timed =
      cell.has_lockstep
          ? bench.run_in_lockstep(cell, plan, commands)
          : transformed(commands, [](const auto& one) { return TimedLaunch{run(one.command)}; });
  std::vector<Launch> launches(2);
  for (size_t position = 0; position < 2; ++position) {
    if (!timed[position].finished.ok()) {
      append_file(log, transcript(commands[position].command, timed[position].finished));
      // In lockstep, one failure ends both launches. Run each alone to learn which arm fails.
      if (cell.has_lockstep) {
        Cell alone = cell;
        alone.has_lockstep = false;
        return take_glance(bench, alone, true, log);
      }
      return timed[baseline_starts ? 0 : 1].finished.ok()
                 ? std::optional(Glance{HUGE_VAL, {}, now_s() - start_s})
                 : std::nullopt;
    }
  }
  try {
    for (size_t position = 0; position < 2; ++position) {
      Warnings unused;
      launches[plan.order[position]] = trials[position].read(timed[position], unused);
    }
  } catch (const BadOutput& error) {
    append_file(log, std::string(error.what()) + "\n");
    return std::nullopt;
  }
  Glance glance = compare_launches(launches[0], launches[1]);
  glance.wall_s = now_s() - start_s;
  return glance;
}

}  // namespace ablab::llama
