#include "analysis/analyse.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/conditions.hpp"
#include "analysis/generation.hpp"
#include "analysis/inspections.hpp"
#include "analysis/predictions.hpp"
#include "analysis/ranking.hpp"
#include "judge/judge.hpp"
#include "judge/layouts.hpp"
#include "judge/stopping.hpp"
#include "judge/turns.hpp"
#include "record/kinds.hpp"

namespace ablab {
namespace {

std::string why_whole_launches(const Run& run, size_t cell, const CellSamples& samples) {
  if (run.measure.schedule == Schedule::launches) {
    return {};
  }
  if (std::string reason = why_not_interleaved(run, cell); !reason.empty()) {
    return reason;
  }
  if (!samples.fallback.empty()) {
    return samples.fallback;
  }
  return samples.launches.size() < run.measure.min_pairs ? "" : "they are precise enough here";
}

void add_figures(const Evidence& evidence, Row& row) {
  std::vector<double> baselines;
  const auto add = [&](Pairs pairs) {
    for (const Pair& pair : pairs) {
      if (const double value = pair.launches[0].values[row.metric]; value > 0) {
        baselines.push_back(value);
      }
    }
  };
  add(evidence.samples.launches);
  // The baseline's figure comes from unpaused launches, as pausing lowers the speed a little. Fewer
  // than three of those are too noisy, so add the interleaved pairs in that case.
  if (baselines.size() < 3 && is_interleaved(evidence.samples)) {
    add(evidence.samples.interleaved);
  }
  if (!baselines.empty() && row.estimate.delta) {
    row.baseline = geometric_mean(baselines);
    row.value = *row.baseline * (1 + *row.estimate.delta);
    for (auto* figure : {&row.baseline, &row.value}) {
      *figure = is_zero_reading(figure->value()) ? 0 : figure->value();
    }
  }
}

CpuTime mean_cpu_time(Pairs pairs, size_t arm) {
  CpuTime mean;
  const auto count = static_cast<double>(pairs.size());
  for (const Pair& pair : pairs) {
    mean.user_s += (pair.launches[arm].cpu_s - pair.launches[arm].system_s) / count;
    mean.system_s += pair.launches[arm].system_s / count;
  }
  return mean;
}

void add_other_schedule(const Evidence& evidence, Row& row) {
  const CellSamples& samples = evidence.samples;
  const Contrast contrast{row.arm, row.metric};
  if (is_interleaved(samples) && !samples.launches.empty()) {
    row.cross_check = estimate(evidence.ratios(samples.launches, contrast), Policy::k_alpha);
    if (const auto bias = bias_of_turns(evidence, contrast)) {
      row.possible_bias = std::max(-bias->low, bias->high);
    }
  } else if (!is_interleaved(samples) && !samples.interleaved.empty()) {
    row.rejected_turns = estimate(log_ratios(samples.interleaved, contrast), Policy::k_alpha);
  }
}

/// Adds to a judged row the details that reports show beside its verdict.
void describe_row(const Evidence& evidence, Row& row) {
  const auto& [run, cell, samples, table] = evidence;
  if (is_interleaved(samples)) {
    const bool is_lockstep = samples.interleaved.back().kind == PairKind::lockstep;
    row.schedule = is_lockstep ? Schedule::lockstep : Schedule::turns;
  }
  row.schedule_reason = is_interleaved(samples) ? "" : why_whole_launches(run, cell, samples);
  add_figures(evidence, row);
  add_inspection(run, samples, row);
  if (run.metrics[row.metric].side) {
    return;
  }
  add_other_schedule(evidence, row);
  if (const Pairs pairs = deciding_pairs(samples);
      traits_of(run).runs_any_command && !pairs.empty()) {
    row.baseline_cpu = mean_cpu_time(pairs, 0);
    row.cpu = mean_cpu_time(pairs, row.arm);
  }
  const Contrast contrast{row.arm, row.metric};
  const Summary ratios = row_ratios(evidence, contrast);
  if (is_favourable(row.verdict()) && !row.control) {
    row.unexcluded_bad_launches =
        1 - std::pow(Policy::k_alpha, 1 / static_cast<double>(ratios.count));
  }
  const bool waits_for_pairs =
      row.is(Standing::open) || row.judgement.doubts() == Strings{"too-few-pairs"};
  if (waits_for_pairs && row.estimate.interval && !row.control) {
    row.more_time_s = seconds_to_reach(evidence, ratios, contrast, Goal::decided);
  }
}

void warn_of_rounding(const Evidence& evidence, const Row& row, Warnings& warnings) {
  const Summary ratios = log_ratios(deciding_pairs(evidence.samples), {row.arm, row.metric});
  if (row.verdict() == Verdict::undecided && ratios.rounding > evidence.run.measure.margin / 2) {
    add_unique(warnings, {"figure-rounded",
                          fmt::format("Metric '{}' is printed with too few digits to decide it. "
                                      "Print more, or give the program more work.",
                                      evidence.run.metrics[row.metric].name)});
  }
}

void warn_of_short_commands(const Run& run, const std::vector<Row>& rows, Warnings& warnings) {
  constexpr double k_short_s = 0.003;
  const bool is_timed_by_ablab = traits_of(run).runs_any_command && run.metrics[0].name == "time" &&
                                 run.metrics[0].regex.empty() && run.metrics[0].json.empty();
  const auto is_short = [](const Row& row) {
    return row.metric == 0 && std::min(row.baseline.value_or(1), row.value.value_or(1)) < k_short_s;
  };
  if (is_timed_by_ablab && std::ranges::any_of(rows, is_short)) {
    warnings.push_back({"short-command",
                        "A command takes under 3 ms, so much of its time is that of starting any "
                        "process. That makes a difference in its work look smaller than it is. "
                        "Give it more to do, such as a larger input."});
  }
}

std::optional<Interval> noise_floor(const Run& run, const std::vector<Row>& rows) {
  std::optional<Interval> floor;
  for (const Row& row : rows) {
    if (row.control && !run.metrics[row.metric].side && row.estimate.delta) {
      const double delta = *row.estimate.delta;
      const auto [low, high] = floor.value_or(Interval{delta, delta});
      floor = {std::min(low, delta), std::max(high, delta)};
    }
  }
  return floor;
}

}  // namespace

Analysis analyse(const Run& run, const Samples& samples) {
  const Judge judge(run, samples);
  Analysis analysis = judge.judge_table();
  // The profiler can miss code that runs briefly. If any speed changed, the changed code may well
  // have run, so skip the warning.
  if (std::ranges::none_of(analysis.rows, [&](const Row& row) {
        return (!run.metrics[row.metric].side && has_moved(row.verdict())) ||
               std::ranges::any_of(row.operations, [](const OperationChange& one) {
                 return has_moved(one.judgement.verdict());
               });
      })) {
    append(analysis.warnings, warn_of_code_not_run(run));
  }
  for (const Warning& warning : run.warnings) {
    add_unique(analysis.warnings, warning);
  }
  for (Row& row : analysis.rows) {
    describe_row(judge.evidence(row.cell), row);
    warn_of_rounding(judge.evidence(row.cell), row, analysis.warnings);
    warn_of_unchanged_functions(run, row, analysis.warnings);
  }
  warn_of_short_commands(run, analysis.rows, analysis.warnings);
  score_predictions(run, analysis.rows);
  analysis.noise_floor = noise_floor(run, analysis.rows);
  if (traits_of(run).serves_requests) {
    review_generation(run, samples, analysis);
  }
  review_conditions(run, samples, analysis);
  analysis.rankings = rank_tiers(run, samples);
  return analysis;
}

}  // namespace ablab
