#include <fmt/format.h>

#include "record/names.hpp"
#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

std::string render(const Section& section) {
  if (section.lines.empty()) {
    return {};
  }
  std::string text = printable(section.title) + "\n";
  for (const std::string& line : section.lines) {
    text += fmt::format("  {}\n", printable(line));
  }
  return text;
}

/// The table and what must be known with it come last, as that is what stays on the screen.
std::string render(const Run& run, const Analysis& analysis, size_t width) {
  std::vector<Section> sections{
      {fmt::format("{} ({}, {})", run.name, run.id, name_of(analysis.status)), arm_lines(run)},
      pins_section(run)};
  append(sections, isolation_sections(run, 3));
  append(sections, {checks_section(run),
                    ranking_section(run, analysis),
                    conditions_section(run, analysis),
                    {"Notes", table_notes(run, analysis)},
                    inspection_section(run, analysis),
                    warnings_section(analysis)});
  std::string text = opening_sentence(run).empty() ? "" : opening_sentence(run) + "\n\n";
  for (const Section& section : sections) {
    text += render(section);
  }
  if (run.bisection) {
    text += "\n" + render_folded(trail_table(*run.bisection), width);
  }
  if (shows_table(run, analysis)) {
    for (const Table& table : {arms_table(run, analysis), result_table(run, analysis)}) {
      text += table.rows.empty() ? "" : "\n" + render_folded(table, width);
    }
    text += fmt::format("\n{}\n", printable(summary_sentence(run, analysis)));
  }
  text += run.bisection ? "\n" + render(bisection_section(run)) : "";
  for (const std::string& caveat : caveats(run)) {
    text += fmt::format("\n{}\n", printable(caveat));
  }
  return text;
}

}  // namespace

std::string render_text(Results results, size_t width) {
  Strings parts;
  for (const Result& result : results) {
    parts.push_back(render(result.run, result.analysis, width));
  }
  if (results.size() > 1) {
    parts.push_back(render({"Side by side", overview_notes(results)}));
    parts.push_back(render_aligned(overview_table(results)));
  }
  return join(parts, "\n");
}

}  // namespace ablab
