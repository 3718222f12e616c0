// The table of the cases that a review measured briefly. It has a line for each model and setting,
// and a column for each batch size.
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

struct GridEntry {
  std::string text;
  double delta = 0;
  bool is_news = false;
};

/// A column's batch size and title. A test without a batch size uses {0, test name}.
using GridColumn = std::pair<unsigned long, std::string>;

GridColumn column_of(const std::string& test) {
  const Strings batch = search(test, R"(\A(?:tg16|pp(\d{1,9}))(?:@|\z))");
  if (batch.empty()) {
    return {0, replace_pattern(test, "@.*", "")};
  }
  const std::string size = batch[1].empty() ? "1" : batch[1];
  return {std::stoul(size), size};
}

std::string line_of(const Run& run, const ScreenedCase& one) {
  const ScreenedCase& first = run.survey->screened[0];
  const Strings depth = search(one.test, R"(@d(\d+))");
  const Strings parts{
      one.tier == first.tier ? "" : one.tier, replace_pattern(one.model, R"(\Asynthetic/)", ""),
      depth.empty() ? "" : "depth " + depth[1], settings_text(one.params),
      one.threads == first.threads ? "" : count_of(static_cast<size_t>(one.threads), "thread")};
  return join(split_words(join(parts, " ")), " ");
}

/// The table entry for a case: its full measurement if it has one, or else its brief measurement.
GridEntry entry_of(const Run& run, const std::vector<Row>& rows, const ScreenedCase& one) {
  for (const Row& row : rows) {
    const Cell& cell = run.cells[row.cell];
    if (std::tie(cell.tier, cell.model, cell.test, cell.threads, cell.params) ==
            std::tie(one.tier, one.model, one.test, one.threads, one.params) &&
        row.estimate.delta) {
      const double delta = *row.estimate.delta;
      return {fmt::format("[{}]", row.verdict() == Verdict::same ? "=" : format_change(delta)),
              delta, true};
    }
  }
  if (!one.delta) {
    return {"fails", -1, true};
  }
  if (std::abs(*one.delta) < k_screening_noise) {
    return {"~"};
  }
  // A delta from a single pair is noisy, so it must be three times as large to be worth showing.
  const bool is_news = one.pairs > 1 || std::abs(*one.delta) > 3 * k_screening_noise;
  return {fmt::format("{:+.0f}%", 100 * *one.delta), *one.delta, is_news};
}

}  // namespace

Grid sweep_grid(const Run& run, const Analysis& analysis, bool is_complete) {
  if (!run.survey || run.survey->screened.size() < 2) {
    return {};
  }
  const std::vector<Row> rows = speed_rows(run, analysis);
  std::vector<std::pair<std::string, std::map<GridColumn, GridEntry>>> lines;
  for (const ScreenedCase& one : run.survey->screened) {
    const std::string name = line_of(run, one);
    const auto found = std::ranges::find(lines, name, [](const auto& line) { return line.first; });
    auto& line =
        found == lines.end() ? lines.emplace_back(name, decltype(found->second){}) : *found;
    line.second[column_of(one.test)] = entry_of(run, rows, one);
  }
  const size_t hidden = std::erase_if(lines, [&, first = lines[0].first](const auto& line) {
    return !is_complete && line.first != first &&
           std::ranges::none_of(line.second,
                                [](const auto& entry) { return entry.second.is_news; });
  });
  std::set<GridColumn> columns;
  for (const auto& line : lines) {
    for (const auto& entry : line.second) {
      columns.insert(entry.first);
    }
  }
  Grid grid{
      .table = {{{columns.rbegin()->first > 0 ? "Change in t/s at batch" : "Change in t/s"}}}};
  for (const GridColumn& column : columns) {
    const bool is_upper = 2 * grid.table.columns.size() <= columns.size() + 1;
    grid.table.columns.push_back(
        {column.second, Align::right, is_upper ? Fold::upper : Fold::lower});
  }
  for (auto& [name, entries] : lines) {
    grid.table.rows.push_back({name});
    grid.deltas.push_back({0});
    for (const GridColumn& column : columns) {
      grid.table.rows.back().push_back(entries[column].text);
      grid.deltas.back().push_back(entries[column].delta);
    }
  }
  grid.legend = fmt::format(
      "Figures in brackets are the rows above. The others are from a short look and are no "
      "verdicts; ~ is within ±{}{}.",
      format_percent(k_screening_noise),
      hidden == 0 ? "" : fmt::format(". Nothing stood out in {}", count_of(hidden, "more line")));
  return grid;
}

}  // namespace ablab
