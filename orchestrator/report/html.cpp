#include <fmt/format.h>

#include <cmath>

#include "record/names.hpp"
#include "report/charts.hpp"
#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_diff_bytes = 200000;

constexpr const char* k_head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #fff; --ink: #1c2127; --faint: #5b6470; --rule: #d5dae0;
  --band: #e6ebf1; --better: #0a62b8; --worse: #bd3d0c; --undecided: #806400 }
@media (prefers-color-scheme: dark) { :root { --page: #12161b; --ink: #e3e8ee; --faint: #9ca6b2;
  --rule: #343c46; --band: #29323d; --better: #6db4fb; --worse: #ff9263; --undecided: #d9bb55 } }
body { background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif;
  max-width: 72rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.3rem; line-height: 1.3; margin: 1.5rem 0 0 } h2 { font-size: 1.1rem; margin: 1.6rem 0 .4rem }
small { color: var(--faint); font-weight: normal } p, ul { margin: .5rem 0 }
.caveat { border-left: 4px solid var(--worse); background: var(--band); padding: .5rem .8rem; font-weight: 600 }
pre { background: var(--band); padding: .8rem; font-size: 13px; white-space: pre-wrap }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: .8rem 0 }
th, td { padding: .15rem .5rem; text-align: left; overflow-wrap: break-word } .right { text-align: right }
td.right { white-space: nowrap } .grid { font-size: 14px } .grid tr { border-bottom: 1px solid var(--rule) }
.plot { width: 100% } .trail th { font-weight: normal }
.picture { width: 28%; min-width: 11rem; padding: 0 1rem } .trail .picture { width: 60%; min-width: 0 }
.axis svg { height: 34px } .grid .axis { border: 0 }
svg { display: block; width: 100%; height: 30px; overflow: visible; color: var(--mark, var(--faint)) }
svg text { fill: var(--faint); font-size: 12px } circle { fill: currentColor }
.better { --mark: var(--better) } .worse { --mark: var(--worse) } .undecided { --mark: var(--undecided) }
.verdict { color: var(--mark, var(--faint)); font-weight: 600 }
.margin { fill: var(--band) } .zero { stroke: var(--faint) } .mean { stroke: currentColor }
.interval { stroke: currentColor; stroke-width: 2 } .cut { stroke-dasharray: 5 3 }
.hollow { fill: var(--page); stroke: currentColor; stroke-width: 1.5 }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(15rem, 1fr)); gap: 1rem }
figure { margin: 0 } figure svg { height: 7rem; outline: 1px solid var(--rule) }
.sweep svg { height: 11rem } .sweep line { stroke: currentColor; stroke-width: 2 }
.before { opacity: .5 } .after { color: var(--ink) }
.pair { fill: currentColor } .failed { fill: var(--worse) } .finding { fill: var(--undecided); opacity: .3 }
@media (max-width: 1000px) { .grid, .grid tbody { display: block } .grid .titles, .grid td:empty { display: none }
  .grid tr { display: flex; flex-wrap: wrap; padding: .3rem 0 } .grid td { overflow-wrap: anywhere; white-space: normal; text-align: left }
  .grid td[data-title]::before { content: attr(data-title) ": "; color: var(--faint); font-weight: normal }
  .grid .picture { flex-basis: 100% } }
summary { cursor: pointer; font-weight: 600; margin-top: 1rem }
</style>
)";

std::string element(const std::string& tag, const std::string& text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, escape_html(text));
}

/// Each <td> carries its column's title, which a narrow page shows in place of the header row.
std::string cells_of(const Table& table, size_t row) {
  std::string text;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = table.columns[index];
    const char* style =
        column.title == "Verdict" ? "verdict" : (column.align == Align::right ? "right" : "");
    text += fmt::format(R"(<td class="{}" data-title="{}">{}</td>)", style,
                        escape_html(column.title), escape_html(table.rows[row][index]));
  }
  return text;
}

std::string titles_of(const Table& table) {
  std::string text = R"(<tr class="titles">)";
  for (const Column& column : table.columns) {
    text += fmt::format("<th{}>{}</th>", column.align == Align::right ? R"( class="right")" : "",
                        escape_html(column.title));
  }
  return text + "</tr>\n";
}

std::string render(const Table& table) {
  std::string text;
  for (size_t row = 0; row < table.rows.size(); ++row) {
    text += fmt::format("<tr>{}</tr>\n", cells_of(table, row));
  }
  return text.empty() ? ""
                      : fmt::format("<table class=\"grid\">{}{}</table>\n", titles_of(table), text);
}

std::string heat_map(const Grid& grid) {
  constexpr double k_hottest = 0.5;
  std::string text;
  for (size_t row = 0; row < grid.table.rows.size(); ++row) {
    text += "<tr>" + element("th", grid.table.rows[row][0]);
    for (size_t column = 1; column < grid.table.columns.size(); ++column) {
      const double delta = grid.deltas[row][column];
      text += fmt::format(
          R"html(<td class="right" style="background: color-mix(in srgb, var(--{}) {:.0f}%, transparent)">{}</td>)html",
          delta < 0 ? "worse" : "better",
          55 * std::sqrt(std::min(std::abs(delta) / k_hottest, 1.0)),
          escape_html(grid.table.rows[row][column]));
    }
    text += "</tr>\n";
  }
  return text.empty()
             ? ""
             : fmt::format(
                   R"(<div style="overflow-x: auto"><table style="white-space: nowrap">{}{}</table></div><p><small>{}</small></p>)",
                   titles_of(grid.table), text, escape_html(grid.legend));
}

std::string table_with_plot(const Run& run, const std::vector<Row>& rows) {
  const Table table = result_table(run, rows);
  const ForestPlot plot = forest_plot(run, rows);
  std::string text = R"(<table class="grid plot forest">)" + titles_of(table);
  for (size_t row = 0; row < rows.size(); ++row) {
    text += fmt::format("<tr class=\"{}\">{}<td class=\"picture\">{}</td></tr>\n",
                        name_of(rows[row].verdict()), cells_of(table, row), plot.lines[row]);
  }
  return fmt::format(
      R"({}<tr class="axis"><td colspan="{}"></td><td class="picture">{}</td></tr></table><p><small>{}</small></p>)",
      text, table.columns.size(), plot.axis, plot.legend);
}

std::string render(const std::vector<Section>& sections) {
  std::string text;
  for (const Section& section : sections) {
    std::string items;
    for (const std::string& line : section.lines) {
      items += element("li", line);
    }
    text +=
        items.empty() ? "" : fmt::format("{}<ul>{}</ul>\n", element("h2", section.title), items);
  }
  return text;
}

std::string details(const std::string& title, const std::string& body) {
  return body.empty() ? ""
                      : fmt::format("<details>{}{}</details>\n", element("summary", title), body);
}

std::string changes(const Run& run) {
  std::string text = render(isolation_sections(run, 100));
  for (const ArmRecord& arm : run.arms) {
    if (arm.diff.size() > k_max_diff_bytes) {
      text += element("p", fmt::format("The diff of '{}' is in the result's folder.", arm.name));
    } else if (!arm.diff.empty()) {
      text += element("h2", arm.name) + element("pre", arm.diff);
    }
  }
  return text;
}

std::string render(const Result& result) {
  const Run& run = result.run;
  const Analysis& analysis = result.analysis;
  std::string text =
      element("h1", report_title(run, analysis)) + element("p", conditions_line(run));
  for (const std::string& correction : correction_lines(run)) {
    text += fmt::format(R"(<p class="caveat">{}</p>)", escape_html(correction));
  }
  for (const std::string& line : bisection_section(run).lines) {
    text += element("p", line);
  }
  const bool has_table = shows_table(run, analysis);
  const ArrangedRows rows = has_table ? arrange_rows(run, analysis) : ArrangedRows{};
  text += has_table ? table_with_plot(run, rows.shown) : "";
  text += heat_map(sweep_grid(run, analysis, true));
  text += render(operations_table(run, analysis)) + render(quality_table(run)) + "<ul>";
  for (const Note& note : list_findings(run, analysis)) {
    text += fmt::format("<li><b>{}:</b> {}</li>\n", note.label, escape_html(note.text));
  }
  text += "</ul>" + sweep_charts(result);
  if (run.bisection) {
    text += element("h2", "Steps") + trail_chart(*run.bisection) +
            details("The steps' figures", render(trail_table(*run.bisection)));
  }
  return text + element("small", fmt::format("ablab {}, result {}", run.version, run.id)) +
         details("Other rows",
                 render(result_table(run, rows.folded)) + render(result_table(run, rows.side))) +
         details("Samples over time", has_table ? sample_charts(result) : "") +
         details("Method, commits, flags and machine",
                 render({method_section(run, analysis)}) +
                     (has_table ? render(evidence_table(run, analysis)) : "") +
                     render(setup_sections(run, analysis))) +
         details("What changed", changes(run)) +
         details("Repeat this", element("pre", repeating_script(run)));
}

}  // namespace

std::string render_html(Results results) {
  std::string text = k_head + element("title", report_title(results[0].run, results[0].analysis)) +
                     "</head><body>\n";
  if (results.size() > 1) {
    text += element("h1", "Side by side") + render(overview_table(results)) +
            render({Section{"Notes", overview_notes(results)}});
  }
  for (const Result& result : results) {
    text += fmt::format("<article>{}</article>\n", render(result));
  }
  return text + "</body></html>\n";
}

}  // namespace ablab
