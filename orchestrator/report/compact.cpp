// The tables that lead a report for others to read.
#include <fmt/format.h>

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

/// Above 1 is faster, whichever way the metric points.
double speedup(const Metric& metric, double delta) {
  return metric.better == Better::higher ? 1 + delta : 1 / (1 + delta);
}

std::string speedup_interval(const Metric& metric, const Estimate& estimate) {
  if (!estimate.interval || interval_text(estimate) == "-") {
    return "-";
  }
  const double one = speedup(metric, estimate.interval->low);
  const double other = speedup(metric, estimate.interval->high);
  return fmt::format("[{:.3f}, {:.3f}]", std::min(one, other), std::max(one, other));
}

}  // namespace

Table compact_table(const Run& run, const Analysis& analysis) {
  const bool many_arms = run.arms.size() > 2;
  const bool many_metrics = names_metrics(run);
  const bool many_parameters = parameters_vary(run);
  const auto figure_title = [&](const std::string& arm) {
    return Column{many_metrics ? arm : trim(fmt::format("{} {}", run.metrics[0].unit, arm)),
                  Align::right};
  };
  Table table{{{"Model"},
               {"Tier"},
               {"Parameters"},
               {"Test"},
               {"Metric"},
               {"Arm"},
               figure_title(run.arms[0].name),
               figure_title(many_arms ? "arm" : run.arms[1].name),
               {"Speedup", Align::right},
               {"95% interval"},
               {"Verdict"},
               {"Prediction"}},
              {}};
  for (const Row& row : speed_rows(run, analysis)) {
    const Cell& cell = run.cells[row.cell];
    const Metric& metric = run.metrics[row.metric];
    table.priorities.push_back(priority_of(row));
    table.rows.push_back(
        {cell.model, cell.tier == k_only_tier ? "" : cell.tier,
         many_parameters ? parameters_text(cell) : "", cell.test,
         many_metrics ? metric_title(metric) : "", many_arms ? run.arms[row.arm].name : "",
         figure_text(row, row.baseline), figure_text(row, row.value),
         row.estimate.delta ? fmt::format("{:.3f}", speedup(metric, *row.estimate.delta)) : "-",
         speedup_interval(metric, row.estimate),
         name_of(row.verdict) + (row.control ? " (control)" : ""),
         row.prediction && row.outcome
             ? fmt::format("{}: {}", prediction_text(*row.prediction), name_of(*row.outcome))
             : ""});
  }
  return without_empty_columns(table);
}

Table arms_table(const Run& run, const Analysis& analysis) {
  if (!run.is_server()) {
    return {};
  }
  const Metric& metric = run.metrics[0];
  const auto accepted = [](std::optional<double> share) {
    return share ? fmt::format("{:.0f}%", 100 * *share) : "n/a";
  };
  Table table{{{metric_title(metric) + " (speedup, drafts accepted)"}}, {}};
  for (size_t cell = 0; cell < run.cells.size(); ++cell) {
    table.columns.push_back({cell_name(run, cell)});
  }
  for (const ArmRecord& arm : run.arms) {
    table.rows.emplace_back(table.columns.size(), "-")[0] = arm.name;
  }
  for (const Row& row : analysis.rows) {
    if (row.metric == 0 && row.estimate.delta) {
      table.rows[0][row.cell + 1] = fmt::format("{} (1.00×, {})", figure_text(row, row.baseline),
                                                accepted(row.baseline_acceptance));
      table.rows[row.arm][row.cell + 1] =
          fmt::format("{} ({:.2f}×, {}) {} {}", figure_text(row, row.value),
                      speedup(metric, *row.estimate.delta), accepted(row.acceptance),
                      speedup_interval(metric, row.estimate), name_of(row.verdict));
    }
  }
  return table;
}

}  // namespace ablab
