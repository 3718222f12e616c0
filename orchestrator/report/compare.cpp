#include <fmt/format.h>

#include "record/names.hpp"
#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

Table comparison_table(const Run& run, const Analysis& analysis, size_t arm) {
  std::vector<Row> rows = speed_rows(run, analysis);
  std::erase_if(rows, [&](const Row& row) { return row.arm != arm; });
  const std::string unit = run.metrics[0].unit;
  Table table{{{"CPU backend"},
               {"Model"},
               {"Settings"},
               {"Test"},
               {"Metric"},
               {trim(unit + " " + run.arms[0].name), Align::right},
               {trim(unit + " " + run.arms[arm].name), Align::right},
               {"Speedup", Align::right},
               {"95% range", Align::right},
               {"Verdict"}}};
  for (const Row& row : rows) {
    const Cell& cell = run.cells[row.cell];
    const Metric& metric = run.metrics[row.metric];
    const auto speedup = [&](double delta) {
      return metric.better == Better::higher ? 1 + delta : 1 / (1 + delta);
    };
    const auto figure = [&](std::optional<double> value) {
      return figure_text(row, value) + (metric.unit == unit ? "" : " " + metric.unit);
    };
    const auto& interval = row.estimate.interval;
    const double low = interval ? speedup(interval->low) : 0;
    const double high = interval ? speedup(interval->high) : 0;
    table.rows.push_back(
        {varies(run, &Cell::tier) ? cell.tier : "", cell.model,
         parameters_vary(run) ? parameters_text(cell) : "", cell.test,
         names_metrics(run) ? metric.name : "", figure(row.baseline), figure(row.value),
         row.estimate.delta ? fmt::format("{:.3f}", speedup(*row.estimate.delta)) : "-",
         interval_text(row.estimate) == "-"
             ? "-"
             : fmt::format("{:.3f} to {:.3f}", std::min(low, high), std::max(low, high)),
         // This format prints no warnings below the table, so drop the "(see below)".
         row.verdict() == Verdict::undecided
             ? replace_all(verdict_text(run, row), " (see below)", "")
             : ""});
  }
  return without_empty_columns(table);
}

}  // namespace

std::string render_comparison(Results results) {
  Strings tables;
  for (const Result& result : results) {
    for (size_t arm = 1; arm < result.run.arms.size(); ++arm) {
      Strings lines = transformed(caveats(result.run), escape_markdown);
      lines.push_back(markdown_table(comparison_table(result.run, result.analysis, arm)));
      tables.push_back(join(lines, "\n\n"));
    }
  }
  return join(tables, "\n");
}

}  // namespace ablab
