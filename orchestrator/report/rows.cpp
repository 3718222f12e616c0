// The table of rows, its notes and its closing sentence.
#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

constexpr double k_noteworthy_bad_launches = 0.1;

std::string delta_text(const Estimate& estimate) {
  return estimate.delta ? format_change(*estimate.delta) : "-";
}

std::string memory_text(const Run& run, const Analysis& analysis, const Row& speed) {
  const auto first = std::ranges::lower_bound(analysis.rows, speed.cell, {}, &Row::cell);
  const auto last = std::ranges::upper_bound(analysis.rows, speed.cell, {}, &Row::cell);
  const auto row = std::find_if(first, last, [&](const Row& other) {
    return other.arm == speed.arm && run.metrics[other.metric].name == k_peak_memory;
  });
  if (row == last || !row->value) {
    return {};
  }
  const std::string amount = fmt::format("{:.0f} {}", *row->value, run.metrics[row->metric].unit);
  return row->verdict == Verdict::same
             ? amount + " same"
             : fmt::format("{} {} {}", amount, delta_text(row->estimate), name_of(row->verdict));
}

std::string code_text(const Run& run, const Row& row) {
  if (row.control) {
    return "identical (control)";
  }
  return run.cells[row.cell].same_code(row.arm) ? "identical" : "changed";
}

std::string rows_with_deltas(const Run& run, std::vector<Row> rows) {
  std::ranges::stable_sort(rows, std::greater{}, [&](const Row& row) {
    return std::pair(!run.metrics[row.metric].side, std::abs(row.estimate.delta.value_or(0)));
  });
  Strings names;
  for (const Row& row : rows) {
    names.push_back(fmt::format("{} ({})", row_name(run, row), delta_text(row.estimate)));
  }
  return list_some(names, 3);
}

std::string coverage(const Run& run) {
  Strings compilers;
  for (const ArmRecord& arm : run.arms) {
    const char* unknown = arm.base.empty() ? "prebuilt programs" : "no compiler";
    add_unique(compilers, arm.compiler.empty() ? unknown : arm.compiler);
  }
  Strings parts{join(compilers, " and ")};
  for (const Model& model : run.models) {
    parts.push_back(model.name);
  }
  for (const ArmRecord& arm : run.arms) {
    if (!arm.device.empty()) {
      add_unique(parts, arm.device);
    }
  }
  Strings threads;
  for (const Cell& cell : run.cells) {
    if (cell.threads > 0) {
      add_unique(threads, std::to_string(cell.threads));
    }
  }
  if (!threads.empty()) {
    parts.push_back(join(threads, " and ") + (threads == Strings{"1"} ? " thread" : " threads"));
  }
  return fmt::format("measured on {} with {}", run.machine.cpu, join(parts, ", "));
}

void add_schedule_notes(const Run& run, const std::vector<Row>& rows, Strings& notes) {
  std::map<std::string, Strings> by_reason;
  Strings checks;
  for (const Row& row : rows) {
    if (!row.schedule_reason.empty()) {
      const std::string turns_read =
          row.rejected_turns ? fmt::format(" (turns read {})", delta_text(*row.rejected_turns))
                             : "";
      add_unique(by_reason[row.schedule_reason], row_name(run, row) + turns_read);
    }
    if (row.cross_check && row.possible_bias && !row.control) {
      checks.push_back(fmt::format("{} {} ({})", row_name(run, row), delta_text(*row.cross_check),
                                   format_percent(*row.possible_bias)));
    }
  }
  for (const auto& [reason, names] : by_reason) {
    notes.push_back(fmt::format("Whole launches for {}: {}.", list_some(names, 6), reason));
  }
  if (!checks.empty()) {
    notes.push_back(fmt::format(
        "Cross-check by whole launches, with the bias of turns that it cannot exclude: {}.",
        list_some(checks, 12)));
  }
}

void add_undecided_note(const Run& run, const std::vector<Row>& rows, Strings& notes) {
  Strings needs;
  size_t unmeasured = 0;
  bool has_control = false;
  for (const Row& row : rows) {
    if (row.more_time_s) {
      has_control |= row.control;
      needs.push_back(fmt::format("{} {}", row_name(run, row), format_duration(*row.more_time_s)));
    }
    if (row.is_on_margin) {
      notes.push_back(fmt::format(
          "{} is between {} and {}, too near the margin of {} for a verdict.", row_name(run, row),
          format_change(row.estimate.interval.value().low),
          format_change(row.estimate.interval.value().high), format_percent(run.measure.margin)));
    }
    unmeasured += row.estimate.pairs < 2 ? 1 : 0;
  }
  if (!needs.empty()) {
    notes.push_back(fmt::format(
        "More time that would decide a row, if its figures hold: {}. Raise measure.budget or "
        "measure.max_pairs, and add --resume.{}",
        list_some(needs, 12),
        has_control ? " A control gets only a limited share, unless measure.precision is set."
                    : ""));
  }
  if (unmeasured > 0) {
    notes.push_back(
        fmt::format("Measuring ended before {} had two pairs.", count_of(unmeasured, "row")));
  }
}

}  // namespace

std::string interval_text(const Estimate& estimate) {
  constexpr double k_meaningless = 1000;
  if (!estimate.interval ||
      1 + estimate.interval->high > k_meaningless * (1 + estimate.interval->low)) {
    return "-";
  }
  return fmt::format("[{}, {}]", format_change(estimate.interval->low),
                     format_change(estimate.interval->high));
}

std::vector<Row> speed_rows(const Run& run, const Analysis& analysis) {
  std::vector<Row> rows;
  std::ranges::copy_if(analysis.rows, std::back_inserter(rows),
                       [&](const Row& row) { return !run.metrics[row.metric].side; });
  return rows;
}

std::string figure_text(const Row& row, std::optional<double> figure) {
  return figure && row.baseline ? format_like(*figure, *row.baseline) : "-";
}

bool names_metrics(const Run& run) {
  // A suite's one case has a name worth showing too.
  const Metric& first = run.metrics[0];
  return run.metrics.size() > 2 || (first.regex.empty() && first.json.empty() &&
                                    first.name != first.unit && first.name != "time");
}

std::string metric_title(const Metric& metric) {
  return trim(fmt::format("{} {}", metric.name, metric.unit));
}

bool shows_table(const Run& run, const Analysis& analysis) {
  return !run.bisection || has_pairs(analysis);
}

int priority_of(const Row& row) {
  return row.verdict == Verdict::worse ? 2 : (row.verdict == Verdict::better ? 1 : 0);
}

bool has_pairs(const Analysis& analysis) {
  return std::ranges::any_of(analysis.rows, [](const Row& row) { return row.estimate.pairs > 0; });
}

std::string prediction_text(const Prediction& prediction) {
  std::string text = name_of(prediction.effect);
  if (prediction.at_least) {
    text += fmt::format(" ≥ {}", format_percent(*prediction.at_least));
  }
  if (!prediction.less_than.empty()) {
    text += fmt::format(" < {}", prediction.less_than);
  }
  return text;
}

Table result_table(const Run& run, const Analysis& analysis) {
  const bool many_arms = run.arms.size() > 2;
  // Peak memory has a column, and every other metric has lines.
  const bool many_metrics = names_metrics(run);
  const bool many_threads = varies(run, &Cell::threads);
  const auto figure_title = [&](const std::string& arm) {
    return Column{many_metrics ? arm : trim(fmt::format("{} {}", arm, run.metrics[0].unit)),
                  Align::right, Fold::upper};
  };
  Table table{{{"tier"},
               {"model"},
               {"test"},
               {"threads", Align::right},
               {"parameters"},
               {"metric"},
               {"arm"},
               figure_title(run.arms[0].name),
               figure_title(many_arms ? "arm" : run.arms[1].name),
               {"delta", Align::right, Fold::lower},
               {"interval", Align::left, Fold::lower},
               {"verdict", Align::left, Fold::lower},
               {"prediction", Align::left, Fold::lower},
               {"outcome", Align::left, Fold::lower},
               {"code", Align::left, Fold::upper},
               {"pairs", Align::left, Fold::upper},
               {"peak memory", Align::left, Fold::upper}},
              {}};
  for (const Row& row : analysis.rows) {
    const Cell& cell = run.cells[row.cell];
    const Metric& metric = run.metrics[row.metric];
    if (metric.name == k_peak_memory) {
      continue;
    }
    table.priorities.push_back(priority_of(row));
    table.rows.push_back(
        {cell.tier == k_only_tier ? "" : cell.tier, run.models.size() > 1 ? cell.model : "",
         cell.test, many_threads ? std::to_string(cell.threads) : "", settings_text(cell.params),
         many_metrics ? metric_title(metric) : "", many_arms ? run.arms[row.arm].name : "",
         figure_text(row, row.baseline), figure_text(row, row.value), delta_text(row.estimate),
         interval_text(row.estimate), name_of(row.verdict),
         row.prediction ? prediction_text(*row.prediction) : "",
         row.outcome ? name_of(*row.outcome) : "", code_text(run, row),
         fmt::format("{} {}", row.estimate.pairs, name_of(row.schedule)),
         memory_text(run, analysis, row)});
  }
  return without_empty_columns(table);
}

Table interim_table(const Run& run, const Analysis& analysis) {
  Table table{
      {{"so far"}, {"delta", Align::right}, {"interval"}, {"pairs", Align::right}, {"verdict"}}};
  for (const Row& row : speed_rows(run, analysis)) {
    table.priorities.push_back(priority_of(row));
    table.rows.push_back({row_name(run, row), delta_text(row.estimate), interval_text(row.estimate),
                          std::to_string(row.estimate.pairs),
                          row.control ? "control" : name_of(row.verdict)});
  }
  return table;
}

std::string summary_sentence(const Run& run, const Analysis& analysis) {
  if (analysis.status == Status::invalid) {
    return fmt::format("This result is invalid, and supports no verdict: see the warnings; {}.",
                       coverage(run));
  }
  std::map<Verdict, std::vector<Row>> by_verdict;
  for (const Row& row : analysis.rows) {
    const bool moved = row.verdict == Verdict::better || row.verdict == Verdict::worse;
    if (!run.metrics[row.metric].side || (moved && !row.control)) {
      by_verdict[row.verdict].push_back(row);
    }
  }
  Strings parts;
  for (const Verdict verdict : {Verdict::worse, Verdict::better}) {
    if (by_verdict.contains(verdict)) {
      parts.push_back(
          fmt::format("{} in {}", name_of(verdict), rows_with_deltas(run, by_verdict[verdict])));
    }
  }
  if (by_verdict.contains(Verdict::same)) {
    parts.push_back(fmt::format("the same within ±{} in {}", format_percent(run.measure.margin),
                                count_of(by_verdict[Verdict::same].size(), "row")));
  }
  if (by_verdict.contains(Verdict::undecided)) {
    parts.push_back(
        fmt::format("undecided in {}", count_of(by_verdict[Verdict::undecided].size(), "row")));
  }
  parts.push_back(coverage(run));
  std::string sentence = join(parts, "; ") + ".";
  sentence[0] = static_cast<char>(std::toupper(sentence[0]));
  return sentence;
}

Strings table_notes(const Run& run, const Analysis& analysis) {
  Strings notes{fmt::format(
      "Deltas read {} against '{}'{}. Intervals hold for the whole table at once, at 95%.",
      run.arms.size() > 2 ? "each arm" : fmt::format("'{}'", run.arms[1].name), run.arms[0].name,
      speed_metric_count(run) == 1 && run.metrics[0].better == Better::lower ? "; lower is better"
                                                                             : "")};
  if (analysis.status == Status::partial && !run.bisection) {
    notes.emplace_back("The run did not finish. The same command with --resume continues it.");
  }
  if (analysis.noise_floor) {
    const std::string low = format_change(analysis.noise_floor->low);
    const std::string high = format_change(analysis.noise_floor->high);
    notes.push_back(fmt::format("Noise floor: identical code read {}.",
                                low == high ? low : fmt::format("from {} to {}", low, high)));
  }
  const std::vector<Row> rows = speed_rows(run, analysis);
  if (std::ranges::any_of(rows, [](const Row& row) { return row.tokens_compared > 0; }) &&
      std::ranges::none_of(rows, [](const Row& row) { return row.diverges_at.has_value(); })) {
    notes.emplace_back("At temperature 0, all arms generated the same tokens in every pair.");
  }
  double unexcluded = 0;
  for (const Row& row : rows) {
    unexcluded = std::max(unexcluded, row.unexcluded_bad_launches.value_or(0));
  }
  if (unexcluded > k_noteworthy_bad_launches) {
    notes.push_back(
        fmt::format("With so few pairs, a slowdown in up to {} of launches could have "
                    "been missed. Raise measure.min_pairs to exclude it.",
                    format_percent(unexcluded)));
  }
  add_schedule_notes(run, rows, notes);
  if (shows_table(run, analysis)) {
    add_undecided_note(run, rows, notes);
  }
  for (const Tier& tier : run.tiers) {
    if (!tier.skipped.empty()) {
      notes.push_back(fmt::format("Tier {} has no rows: {}.", tier.name, tier.skipped));
    }
  }
  for (const Model& model : run.models) {
    if (model.synthetic) {
      notes.push_back(fmt::format("{} is synthetic: generated, with random weights.", model.name));
    }
  }
  return notes;
}

}  // namespace ablab
