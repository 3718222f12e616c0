#include "audit/stored_table.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {

StoredTable::Line StoredTable::line_of(const Run& run, const Row& row) {
  const Metric& metric = run.metrics[row.metric];
  const double delta = row.estimate.delta.value_or(0);
  const auto [low, high] = row.estimate.interval.value_or(Interval{});
  const auto speedup = [&](double change) {
    return metric.better == Better::higher ? 1 + change : 1 / (1 + change);
  };
  const std::vector baseline{row.baseline.value_or(0)};
  const std::vector value{row.value.value_or(0)};
  Line line{
      .by_title = {{"speedup", {speedup(delta)}},
                   {"change", {100 * delta, 100 * low, 100 * high}},
                   {"before", baseline},
                   {"after", value},
                   {"delta", {100 * delta, delta}},
                   {"interval", {100 * low, 100 * high, speedup(low), speedup(high)}},
                   {"low", {low}},
                   {"high", {high}},
                   {"acceptance", {row.acceptance.value_or(0), 100 * row.acceptance.value_or(0)}},
                   {"baseline", baseline},
                   {"value", value},
                   {lower(run.arms[0].name), baseline},
                   {lower(run.arms[row.arm].name), value}},
      .figures = {static_cast<double>(row.estimate.pairs), static_cast<double>(row.layouts),
                  100 * row.changed_share.value_or(0)},
      .verdicts = {name_of(row.verdict()), verdict_text(run, row)},
      .text =
          fmt::format("{} is {} → {}, {} {}, {}", row_name(run, row),
                      figure_text(row, row.baseline), figure_text(row, row.value),
                      format_change(delta), interval_text(row.estimate), name_of(row.verdict()))};
  // Try the longer arm name first, since it may contain the other, as openmp-off contains openmp.
  if (run.arms[row.arm].name.size() > run.arms[0].name.size()) {
    std::swap(line.by_title.back(), *(line.by_title.end() - 2));
  }
  std::string settings = parameters_text(run.cells[row.cell]);
  settings += row.prediction ? " " + prediction_text(*row.prediction) : "";
  for (const Figure& figure : find_numbers(settings, Quantity::throughput)) {
    line.figures.push_back(figure.value);
  }
  return line;
}

StoredTable::StoredTable(const Result& result) {
  const Run& run = result.run;
  const bool many_tiers = varies(run, &Cell::tier);
  for (const Row& row : result.analysis.rows) {
    const Cell& cell = run.cells[row.cell];
    std::vector<Line>& lines = m_lines[cell.test];
    lines.push_back(line_of(run, row));
    append(lines.back().labels, many_tiers ? Strings{cell.tier} : Strings{});
    // Peak memory is stored as a row of its own, but most reports print it as a column in the other
    // metrics' rows. So the memory figures must be accepted in those rows too.
    const bool is_memory = run.metrics[row.metric].name == k_peak_memory;
    append(lines.back().labels, is_memory ? Strings{k_peak_memory} : Strings{});
    for (size_t back = std::min(is_memory ? run.metrics.size() : 1, lines.size()); back > 0;
         --back) {
      for (const auto& figure : figures_of(run, row)) {
        lines[lines.size() - back].figures.push_back(figure.second);
      }
    }
  }
}

bool StoredTable::Line::agrees_with(const Strings& titles, const Strings& cells) const {
  for (size_t column = 0; column < cells.size(); ++column) {
    const Strings word = search(
        cells[column],
        R"(\A[*_]*(better|worse|faster|slower|no change|same(?: binary)?|undecided|borderline|wrong output)\b(?!.*:))");
    if (!word.empty() && !contains(verdicts, word[1])) {
      return false;
    }
    // Skip a cell that starts with a word or an id. It is a name, such as "llama 7B".
    if (!search(cells[column], R"(\A[\s\[(*"]*([A-Za-z]|\d{8}-\d{6}-))").empty()) {
      continue;
    }
    const std::string title = column < titles.size() ? lower(titles[column]) : "";
    const auto known =
        std::ranges::find_if(by_title, [&](const auto& one) { return has_word(title, one.first); });
    const std::vector<double>& allowed = known != by_title.end() ? known->second : figures;
    for (const Figure& figure : find_numbers(cells[column], Quantity::throughput)) {
      if (!has_text(cells[column], "e-") &&
          std::ranges::none_of(allowed, [&](double one) { return figure.matches(one); })) {
        return false;
      }
    }
  }
  return true;
}

std::optional<std::string> StoredTable::compare(const Strings& titles, const Strings& cells) const {
  const std::string text = replace_all(join(cells, " | "), "\\", "");
  const auto is_named = [&](const std::string& label) { return has_word(text, label); };
  std::optional<std::string> difference;
  for (const auto& [test, lines] : m_lines) {
    if (!is_named(test)) {
      continue;
    }
    for (const Line& line : lines) {
      if (!std::ranges::all_of(line.labels, is_named)) {
        continue;
      }
      if (line.agrees_with(titles, cells)) {
        return "";
      }
      difference = difference.value_or(line.text);
    }
  }
  return difference;
}

}  // namespace ablab
