#include <fmt/format.h>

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
h1 { font-size: 1.5rem; margin: 1.5rem 0 0 } h2 { font-size: 1.1rem; margin: 1.6rem 0 .4rem }
small { color: var(--faint); font-weight: normal } p, ul { margin: .5rem 0 }
.caveat { border-left: 4px solid var(--worse); background: var(--band); padding: .5rem .8rem; font-weight: 600 }
.wide, pre { overflow-x: auto } pre { background: var(--band); padding: .8rem; font-size: 13px }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .5rem; text-align: left; white-space: nowrap } .right { text-align: right }
.grid { font-size: 13px } .grid tr { border-bottom: 1px solid var(--rule) }
.plot { width: 100% } .plot th { font-weight: normal }
.picture { width: 100%; min-width: 14rem; padding: 0 .8rem }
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
.before line { stroke-dasharray: 4 3 } .after { color: var(--ink) }
summary { cursor: pointer; font-weight: 600; margin-top: 1rem }
</style>
)";

std::string element(const std::string& tag, const std::string& text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, escape_html(text));
}

std::string render(const Table& table) {
  if (table.rows.empty()) {
    return {};
  }
  const auto line = [&](const char* tag, const Strings& cells) {
    std::string text = "<tr>";
    for (size_t index = 0; index < cells.size(); ++index) {
      text += fmt::format("<{0}{1}>{2}</{0}>", tag,
                          table.columns[index].align == Align::right ? R"( class="right")" : "",
                          escape_html(cells[index]));
    }
    return text + "</tr>\n";
  };
  Strings titles;
  std::ranges::transform(table.columns, std::back_inserter(titles), &Column::title);
  std::string text = R"(<div class="wide"><table class="grid">)" + line("th", titles);
  for (const Strings& row : table.rows) {
    text += line("td", row);
  }
  return text + "</table></div>\n";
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
  std::string text = element("h1", run.name) +
                     element("small", fmt::format("ablab {}, result {} ({})", run.version, run.id,
                                                  name_of(analysis.status)));
  for (const std::string& caveat : leading_lines(run)) {
    text += fmt::format(R"(<p class="caveat">{}</p>)", escape_html(caveat));
  }
  text += render({bisection_section(run)});
  if (shows_table(run, analysis)) {
    text += element("p", summary_sentence(run, analysis));
    text += fmt::format(R"(<div class="wide">{}</div>)", forest_plot(result));
    text += sweep_charts(result) + render(arms_table(run, analysis));
  }
  text += render({inspection_section(run, analysis), differences_section(run),
                  warnings_section(analysis), checks_section(run)});
  if (run.bisection) {
    text +=
        element("h2", "Steps") + trail_chart(*run.bisection) + render(trail_table(*run.bisection));
  }
  if (shows_table(run, analysis)) {
    text += element("h2", "Samples over time") + sample_charts(result);
    text += element("h2", "All figures") + render(result_table(run, analysis));
    text += render({Section{"Notes", table_notes(run, analysis)}});
  }
  return text + details("Commits, flags and machine", render(setup_sections(run, analysis))) +
         details("What changed", changes(run)) +
         details("To reproduce",
                 element("pre", reproducing_command(run)) +
                     (run.experiment.empty() ? "" : element("pre", run.experiment)));
}

}  // namespace

std::string render_html(Results results) {
  std::string text = k_head + element("title", results[0].run.name) + "</head><body>\n";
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
