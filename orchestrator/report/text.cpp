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

}  // namespace

std::string render_text(const Run& run, const Analysis& analysis, size_t width) {
  // The table comes last, as that is what stays on the screen.
  std::string text = render(
      {fmt::format("{} ({}, {})", run.name, run.id, name_of(analysis.status)), arm_lines(run)});
  for (const Section& section : isolation_sections(run, 3)) {
    text += render(section);
  }
  text += render(ranking_section(run, analysis));
  text += render(conditions_section(run, analysis));
  text += render({"Notes", table_notes(run, analysis)});
  Section warnings{"Warnings", {}};
  for (const Warning& warning : analysis.warnings) {
    warnings.lines.push_back(warning.message);
  }
  text += render(warnings) + "\n";
  if (run.bisection) {
    text += render_folded(trail_table(*run.bisection), width) + "\n";
  }
  if (!run.bisection || has_pairs(analysis)) {
    text += fmt::format("{}\n{}\n", render_folded(result_table(run, analysis), width),
                        printable(summary_sentence(run, analysis)));
  }
  return text + (run.bisection ? "\n" + render(bisection_section(run)) : "");
}

}  // namespace ablab
