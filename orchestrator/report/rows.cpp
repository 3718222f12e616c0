// Builds the tables that show a result's rows.
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/units.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

/// A table with more rows than this is sorted by effect, and hides rows that show nothing of note.
constexpr size_t k_rows_at_a_glance = 12;

/// The tier's name and its best-known instruction set, such as "haswell (AVX2)".
std::string tier_title(const Run& run, const std::string& name) {
  const auto tier = std::ranges::find(run.tiers, name, &Tier::name);
  for (const char* feature : {"AMX_INT8", "AVX512", "AVX_VNNI", "AVX2", "FMA", "F16C", "AVX", "SME",
                              "SVE2", "SVE", "MATMUL_INT8", "DOTPROD"}) {
    if (tier != run.tiers.end() && contains(tier->features, feature)) {
      return fmt::format("{} ({})", name, feature);
    }
  }
  return name == k_only_tier ? "" : name;
}

std::string change_text(const Run& run, const Row& row) {
  Estimate estimate = row.estimate;
  // A control row compares identical code, so readers take its interval for the noise level. With
  // few pairs that interval is misleadingly wide, so hide it.
  if (row.control && estimate.pairs < run.measure.min_pairs) {
    estimate.interval.reset();
  }
  return estimate.delta && row.rises_from_zero() ? "from zero" : range_text(estimate);
}

std::string predicted_text(const Run& run, const Row& row) {
  if (!row.prediction || !row.outcome) {
    return {};
  }
  const Prediction& prediction = *row.prediction;
  const std::string effect =
      prediction.effect == Effect::none
          ? "same"
          : direction_word(run.metrics[row.metric], prediction.effect == Effect::gain);
  const std::string size = prediction_text(prediction).substr(name_of(prediction.effect).size());
  return fmt::format("{}{}: {}", effect, size,
                     Strings{"open", "right", "wrong"}.at(static_cast<size_t>(*row.outcome)));
}

std::string accepted_text(const Row& row) {
  const auto share = [](std::optional<double> part) {
    return part ? fmt::format("{:.0f}%", 100 * *part) : "none";
  };
  return row.acceptance || row.baseline_acceptance
             ? fmt::format("{} → {}", share(row.baseline_acceptance), share(row.acceptance))
             : "";
}

std::string output_text(const OutputCheck& check) {
  const std::string error = check.error > 0 ? fmt::format(", error {:.1e}", *check.error) : "";
  return Strings{"not checked", "identical", "close", "differs"}.at(
             static_cast<size_t>(check.state)) +
         error;
}

std::string memory_text(const Run& run, const Analysis& analysis, const Row& speed) {
  const auto first = std::ranges::lower_bound(analysis.rows, speed.cell, {}, &Row::cell);
  const auto last = std::ranges::upper_bound(analysis.rows, speed.cell, {}, &Row::cell);
  const auto row = std::find_if(first, last, [&](const Row& other) {
    return other.arm == speed.arm && run.metrics[other.metric].name == k_peak_memory;
  });
  return row == last || !row->value
             ? ""
             : fmt::format("{:.0f} → {:.0f} MiB", row->baseline.value(), *row->value);
}

}  // namespace

std::string delta_text(const Estimate& estimate) {
  return estimate.delta ? format_change(*estimate.delta) : "-";
}

std::string range_text(const Estimate& estimate) {
  if (!estimate.delta) {
    return "-";
  }
  const auto number = [&](double change) {
    return *estimate.delta >= 1 ? fmt::format("{:+.0f}", 100 * change)
                                : replace_all(format_change(change), "%", "");
  };
  const std::string range = interval_text(estimate) == "-"
                                ? count_of(estimate.pairs, "pair")
                                : fmt::format("{} to {}", number(estimate.interval.value().low),
                                              number(estimate.interval.value().high));
  return fmt::format("{}% ({})", number(*estimate.delta), range);
}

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
  return figure && row.baseline ? format_like(*figure, row.baseline > 0 ? *row.baseline : *figure)
                                : "-";
}

std::string cpu_time_text(const CpuTime& time) {
  const double total_ms = 1000 * (time.user_s + time.system_s);
  return fmt::format("{} + {} ms", format_like(1000 * time.user_s, total_ms),
                     format_like(1000 * time.system_s, total_ms));
}

bool names_metrics(const Run& run) {
  // A suite stores each case as a metric. The second condition shows the column for a suite with
  // just one case, so that the case's name still appears.
  const Metric& first = run.metrics[0];
  return run.metrics.size() > 2 || (first.regex.empty() && first.json.empty() &&
                                    first.name != first.unit && first.name != "time");
}

bool shows_table(const Run& run, const Analysis& analysis) {
  return !run.bisection || has_pairs(analysis);
}

int priority_of(const Row& row) {
  return row.verdict() == Verdict::worse ? 2 : (row.verdict() == Verdict::better ? 1 : 0);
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

bool is_duration(const Metric& metric) {
  return metric.better == Better::lower &&
         !search(metric.unit, R"(\A([nuµm]?s|sec(ond)?s?)(/.*)?\z)").empty();
}

std::string direction_word(const Metric& metric, bool is_gain) {
  const bool is_rate =
      metric.better == Better::higher && !search(metric.unit, R"(/s\z|FLOPS)").empty();
  if (is_rate || is_duration(metric)) {
    return is_gain ? "faster" : "slower";
  }
  return is_gain ? "better" : "worse";
}

std::string verdict_text(const Run& run, const Row& row) {
  if (has_moved(row.verdict())) {
    return direction_word(run.metrics[row.metric], row.verdict() == Verdict::better);
  }
  if (row.control && !row.is(Standing::failed)) {
    return run.builds_nothing ? "same command" : "same binary";
  }
  switch (row.judgement.standing()) {
    case Standing::decided:
      return "no change";
    case Standing::borderline:
      return "borderline";
    case Standing::doubted:
      // A warning blocks this row's verdict, even if the figures look clear. Point to that warning.
      return "undecided (see below)";
    case Standing::wrong_output:
      return "wrong output";
    case Standing::failed:
      return "failed";
    case Standing::open:
    case Standing::aside:
      break;
  }
  return "undecided";
}

std::string short_row_name(const Run& run, const Row& row) {
  return replace_all(row_name(run, row), " synthetic/", " ");
}

ArrangedRows arrange_rows(const Run& run, const Analysis& analysis) {
  ArrangedRows arranged{speed_rows(run, analysis)};
  std::vector<Row>& shown = arranged.shown;
  if (shown.size() > k_rows_at_a_glance) {
    const auto is_news = [](const Row& row) {
      return has_moved(row.verdict()) || row.is(Standing::wrong_output) ||
             row.outcome == Outcome::refuted;
    };
    const auto is_open = [](const Row& row) {
      return row.verdict() == Verdict::undecided && !row.control;
    };
    std::ranges::stable_sort(shown, std::greater{}, [&](const Row& row) {
      return std::tuple(is_news(row), priority_of(row), is_open(row),
                        std::abs(row.estimate.delta.value_or(0)));
    });
    const auto news = std::ranges::count_if(shown, is_news);
    const auto open = std::count_if(shown.begin() + news, shown.end(), is_open);
    const auto end =
        shown.begin() +
        std::max({news, std::min<ptrdiff_t>(news + open, k_rows_at_a_glance), ptrdiff_t{1}});
    arranged.folded.assign(end, shown.end());
    shown.erase(end, shown.end());
  }
  std::ranges::copy_if(analysis.rows, std::back_inserter(arranged.side), [&](const Row& row) {
    return run.metrics[row.metric].side && run.metrics[row.metric].name != k_peak_memory;
  });
  return arranged;
}

Table result_table(const Run& run, const std::vector<Row>& rows) {
  const bool many_arms = run.arms.size() > 2 || run.builds_nothing;
  const bool is_one_change = run.arms[0].name == "without" && run.arms[1].name == "with";
  const bool many_threads = varies(run, &Cell::threads);
  std::set<std::string> units;
  std::set<std::string> parameters;
  for (const Row& row : rows) {
    units.insert(run.metrics[row.metric].unit);
    for (const auto& parameter : run.cells[row.cell].params) {
      parameters.insert(parameter.first);
    }
  }
  const auto figure_column = [&](const std::string& arm) {
    return Column{units.size() == 1 ? trim(arm + " " + *units.begin()) : arm, Align::right,
                  Fold::upper};
  };
  Table table{{{"CPU backend"}, {"Model"}, {traits_of(run).test_heading}}};
  for (const std::string& name : parameters) {
    table.columns.push_back({name == k_matrix_parameter ? "Build" : name});
  }
  // A whole command line is too long for a heading.
  const std::string baseline = run.builds_nothing ? "First" : run.arms[0].name;
  const std::string other = run.builds_nothing ? "This" : (many_arms ? "Side" : run.arms[1].name);
  append(table.columns, {{"Threads", Align::right},
                         {is_suite(run) ? "Case" : "Metric"},
                         {run.builds_nothing ? "Command" : "Side"},
                         {"Unit", Align::left, Fold::upper},
                         figure_column(is_one_change ? "Before" : baseline),
                         figure_column(is_one_change ? "After" : other),
                         {"Change (95% range)", Align::right, Fold::lower},
                         {"Verdict", Align::left, Fold::lower},
                         {"Predicted", Align::left, Fold::lower},
                         {"Drafts accepted", Align::left, Fold::upper}});
  for (const Row& row : rows) {
    const Cell& cell = run.cells[row.cell];
    const Metric& metric = run.metrics[row.metric];
    Strings& line = table.rows.emplace_back(
        Strings{tier_title(run, cell.tier),
                run.models.size() > 1 ? replace_pattern(cell.model, R"(\Asynthetic/)", "") : "",
                run.builds_nothing || is_suite(run) ? "" : cell.test});
    for (const std::string& name : parameters) {
      line.push_back(cell.params.contains(name) ? cell.params.at(name) : "");
    }
    append(line,
           {many_threads ? std::to_string(cell.threads) : "", names_metrics(run) ? metric.name : "",
            many_arms ? run.arms[row.arm].name : "", units.size() > 1 ? metric.unit : "",
            figure_text(row, row.baseline), figure_text(row, row.value), change_text(run, row),
            verdict_text(run, row), predicted_text(run, row), accepted_text(row)});
    table.priorities.push_back(priority_of(row));
  }
  return without_empty_columns(table);
}

Table evidence_table(const Run& run, const Analysis& analysis) {
  Table table{{{"Row"},
               {"Pairs", Align::right, Fold::upper},
               {"Launched", Align::left, Fold::upper},
               {"One after the other", Align::left, Fold::upper},
               {"Output", Align::left, Fold::lower},
               {"Time in changed code", Align::right, Fold::lower},
               {"Link layouts", Align::right, Fold::lower},
               {"Peak memory", Align::left, Fold::lower},
               {"User + system time", Align::left, Fold::lower}}};
  for (const Row& row : speed_rows(run, analysis)) {
    table.priorities.push_back(priority_of(row));
    table.rows.push_back(
        {short_row_name(run, row), std::to_string(row.estimate.pairs),
         row.schedule == Schedule::launches ? "one after the other" : "in " + name_of(row.schedule),
         row.cross_check && row.possible_bias && !row.control
             ? fmt::format("{}, which excludes a bias of {} above {}", delta_text(*row.cross_check),
                           name_of(row.schedule), format_percent(*row.possible_bias))
             : "",
         run.cells[row.cell].inspections.empty() ? "" : output_text(row.output),
         row.changed_share && !run.builds_nothing ? format_percent(*row.changed_share) : "",
         row.layouts > 1 ? std::to_string(row.layouts) : "", memory_text(run, analysis, row),
         row.cpu ? cpu_time_text(row.baseline_cpu.value()) + " → " + cpu_time_text(*row.cpu) : ""});
  }
  return without_empty_columns(table);
}

Table interim_table(const Run& run, const Analysis& analysis) {
  Table table{{{"So far"},
               {"Change (95% range)", Align::right},
               {"Pairs", Align::right},
               {"Verdict"},
               {"Time of operation"}}};
  const std::vector<MovedOperation> moved = moved_operations(analysis);
  for (const Row& row : speed_rows(run, analysis)) {
    table.priorities.push_back(priority_of(row));
    table.rows.push_back({short_row_name(run, row), change_text(run, row),
                          std::to_string(row.estimate.pairs), verdict_text(run, row)});
    // `moved` is sorted by effect, so the first match is the row's most important operation.
    const auto own = std::ranges::find_if(moved, [&](const MovedOperation& one) {
      return one.row->cell == row.cell && one.row->arm == row.arm;
    });
    table.rows.back().push_back(own == moved.end()
                                    ? ""
                                    : fmt::format("{} {}", operation_name(own->change->operation),
                                                  delta_text(own->change->estimate)));
  }
  return without_empty_columns(table);
}

}  // namespace ablab
