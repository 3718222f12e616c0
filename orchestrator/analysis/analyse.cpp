#include "analysis/analyse.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/checks.hpp"
#include "analysis/conditions.hpp"
#include "analysis/faults.hpp"
#include "analysis/generation.hpp"
#include "analysis/guards.hpp"
#include "analysis/inspections.hpp"
#include "analysis/layouts.hpp"
#include "analysis/predictions.hpp"
#include "analysis/ranking.hpp"
#include "base/units.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

std::string why_whole_launches(const Run& run, size_t cell, const CellSamples& samples) {
  if (run.measure.schedule == Schedule::launches) {
    return {};
  }
  if (!run.cells[cell].no_turns.empty()) {
    return run.cells[cell].no_turns;
  }
  if (!samples.fallback.empty()) {
    return samples.fallback;
  }
  return samples.launches.size() < run.measure.min_pairs ? "" : "they are precise enough here";
}

void add_figures(const MeasuredCell& measured, Row& row) {
  std::vector<double> baselines;
  const auto add = [&](Pairs pairs) {
    for (const Pair& pair : pairs) {
      if (const double value = pair.launches[0].values[row.metric]; value > 0) {
        baselines.push_back(value);
      }
    }
  };
  add(measured.samples.launches);
  // Pausing lowers the speed a little, but by less than one or two launches can be off.
  if (!measured.has_first_rules() && baselines.size() < 3 && uses_turns(measured.samples)) {
    add(measured.samples.turns);
  }
  if (!baselines.empty() && row.estimate.delta) {
    row.baseline = geometric_mean(baselines);
    row.value = *row.baseline * (1 + *row.estimate.delta);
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

void add_other_schedule(const MeasuredCell& measured, Row& row) {
  const CellSamples& samples = measured.samples;
  const Contrast contrast{row.arm, row.metric};
  if (uses_turns(samples)) {
    row.cross_check = estimate(measured.ratios(samples.launches, contrast), 0.05);
    if (const auto bias = bias_of_turns(measured, contrast)) {
      row.possible_bias = std::max(-bias->low, bias->high);
    }
  } else if (!samples.turns.empty()) {
    row.rejected_turns = estimate(log_ratios(samples.turns, contrast), 0.05);
  }
}

Row make_row(const MeasuredCell& measured, Contrast contrast) {
  const auto& [run, cell, samples, table] = measured;
  const Summary ratios = row_ratios(measured, contrast);
  Row row{.cell = cell,
          .arm = contrast.arm,
          .metric = contrast.metric,
          .schedule = uses_turns(samples) ? Schedule::turns : Schedule::launches,
          .schedule_reason = uses_turns(samples) ? "" : why_whole_launches(run, cell, samples),
          .estimate = table_estimate(measured, ratios, contrast),
          .control = run.cells[cell].is_control(contrast.arm)};
  row.verdict = verdict_of(run, row.estimate, row.metric);
  add_figures(measured, row);
  if (run.metrics[row.metric].side) {
    return row;
  }
  add_other_schedule(measured, row);
  if (const Pairs pairs = deciding_pairs(samples);
      run.kind == "command" && !measured.has_first_rules() && !pairs.empty()) {
    row.baseline_cpu = mean_cpu_time(pairs, 0);
    row.cpu = mean_cpu_time(pairs, row.arm);
  }
  row.is_on_margin = is_on_margin(measured, row.estimate, row.metric);
  if (run.rules > k_first_rules && is_favourable(row.verdict) && !row.control) {
    row.unexcluded_bad_launches = 1 - std::pow(0.05, 1 / static_cast<double>(ratios.count));
  }
  if (row.verdict == Verdict::undecided && ratios.count >= 2 && !row.is_on_margin &&
      !measured.cell().is_quick && (!row.control || measured.has_first_rules())) {
    if (const auto needed = pairs_to_reach(measured, ratios, contrast, Goal::decided)) {
      row.more_time_s =
          static_cast<double>(*needed - ratios.count) * mean_wall_s(deciding_pairs(samples));
    }
  }
  return row;
}

/// Turns that failed their guards, or have not passed them yet, give no verdict.
void withhold_untrusted(const MeasuredCell& measured, std::vector<Row>& rows, Warnings& warnings) {
  const auto& [run, cell, samples, table] = measured;
  if (!uses_turns(samples)) {
    return;
  }
  const Assessment assessment = assess_turns(measured);
  bool withheld = false;
  for (Row& row : rows) {
    if (assessment.trust != Trust::sound && !run.metrics[row.metric].side) {
      row.withheld = true;
      row.is_on_margin = false;
      row.unexcluded_bad_launches.reset();
      withheld |= std::exchange(row.verdict, Verdict::undecided) != Verdict::undecided;
    }
  }
  if (withheld || assessment.trust == Trust::unsound) {
    warnings.push_back({"turns-not-trusted",
                        fmt::format("{} has no verdict. The two sides took turns on the CPUs, and "
                                    "in this row that may distort the result: {}. {}",
                                    cell_name(run, cell), assessment.reason,
                                    assessment.trust == Trust::unsound
                                        ? "Set measure.schedule to auto."
                                        : "Add --resume with a larger measure.budget.")});
  }
}

/// An arm that does less work has not won.
bool withhold_unequal_work(const Run& run, size_t cell, const CellSamples& samples,
                           std::vector<Row>& rows, Warnings& warnings) {
  bool found = false;
  for (Row& row : rows) {
    samples.for_each_pair([&](const Pair& pair) {
      const std::string& expected = pair.launches[0].work;
      const std::string& done = pair.launches[row.arm].work;
      if (done == expected) {
        return;
      }
      withhold(row);
      if (!std::exchange(found, true)) {
        warnings.push_back(
            {"work-differs",
             fmt::format(
                 "In {} the sides did different work: '{}' reports {}, and '{}' reports {}. "
                 "Make them do the same before comparing their speed.",
                 cell_name(run, cell), run.arms[0].name, expected, run.arms[row.arm].name, done)});
      }
    });
  }
  return found;
}

void warn_of_rounding(const Run& run, const CellSamples& samples, const std::vector<Row>& rows,
                      Warnings& warnings) {
  for (const Row& row : rows) {
    const Summary ratios = log_ratios(deciding_pairs(samples), {row.arm, row.metric});
    if (row.verdict == Verdict::undecided && ratios.rounding > run.measure.margin / 2) {
      add_unique(warnings, {"figure-rounded",
                            fmt::format("Metric '{}' is printed with too few digits to decide it. "
                                        "Print more, or give the program more work.",
                                        run.metrics[row.metric].name)});
    }
  }
}

void warn_of_short_commands(const Run& run, const std::vector<Row>& rows, Warnings& warnings) {
  constexpr double k_short_s = 0.003;
  const bool is_timed_by_ablab = run.kind == "command" && run.metrics[0].name == "time" &&
                                 run.metrics[0].regex.empty() && run.metrics[0].json.empty();
  const auto is_short = [](const Row& row) {
    return row.metric == 0 && std::min(row.baseline.value_or(1), row.value.value_or(1)) < k_short_s;
  };
  if (is_timed_by_ablab && run.rules > k_first_rules && std::ranges::any_of(rows, is_short)) {
    warnings.push_back({"short-command",
                        "A command takes under 3 ms, so much of its time is that of starting any "
                        "process. That makes a difference in its work look smaller than it is. "
                        "Give it more to do, such as a larger input."});
  }
}

void review_controls(const Run& run, Analysis& analysis) {
  for (const Row& row : analysis.rows) {
    if (!row.control || run.metrics[row.metric].side || !row.estimate.delta) {
      continue;
    }
    const double delta = *row.estimate.delta;
    const Interval floor = analysis.noise_floor.value_or(Interval{delta, delta});
    analysis.noise_floor = Interval{std::min(floor.low, delta), std::max(floor.high, delta)};
    if (has_moved(row.timing_verdict)) {
      analysis.status = Status::invalid;
      analysis.warnings.push_back(
          {"control-moved",
           fmt::format("{} came out {} ({}) although both sides are the same binary, so no row "
                       "can be trusted. Look for what else differs, such as a file that the "
                       "benchmark reads, and run again.",
                       row_name(run, row), name_of(row.timing_verdict), format_change(delta))});
    }
  }
}

}  // namespace

Analysis analyse(const Run& run, const Samples& samples) {
  Analysis analysis{.status = run.status, .warnings = check_warnings(run)};
  const bool checks_failed = !analysis.warnings.empty();
  append(analysis.warnings, inspection_warnings(run));
  for (const Warning& warning : run.warnings) {
    add_unique(analysis.warnings, warning);
  }
  const TableStatistics table(run, samples);
  for (size_t cell = 0; cell < run.cells.size(); ++cell) {
    const MeasuredCell measured{run, cell, samples[cell], table};
    std::vector<Row> rows;
    for (size_t arm = 1; arm < run.arms.size(); ++arm) {
      for (size_t metric = 0; metric < run.metrics.size(); ++metric) {
        Row row = make_row(measured, {arm, metric});
        if (!run.metrics[metric].side || row.estimate.pairs > 0) {
          rows.push_back(std::move(row));
        }
      }
    }
    withhold_untrusted(measured, rows, analysis.warnings);
    review_faults(run, cell, samples[cell], rows, analysis.warnings);
    warn_of_rounding(run, samples[cell], rows, analysis.warnings);
    if (checks_failed) {
      std::ranges::for_each(rows, withhold);
    }
    if (withhold_unequal_work(run, cell, samples[cell], rows, analysis.warnings) || checks_failed) {
      analysis.status = Status::invalid;
    }
    for (Row& row : rows) {
      row.timing_verdict = row.verdict;
      apply_inspection(run, samples[cell], row);
      review_layouts(measured, row, analysis.warnings);
      warn_of_unchanged_functions(run, row, analysis.warnings);
    }
    append(analysis.rows, rows);
  }
  warn_of_short_commands(run, analysis.rows, analysis.warnings);
  score_predictions(run, analysis.rows);
  review_controls(run, analysis);
  if (run.is_server()) {
    review_generation(run, samples, analysis);
  }
  review_conditions(run, samples, analysis);
  analysis.rankings = rank_tiers(run, samples);
  return analysis;
}

}  // namespace ablab
