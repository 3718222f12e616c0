#include <fmt/format.h>

#include "record/names.hpp"
#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_text_width = 100;

class TextWriter {
public:
  explicit TextWriter(TextStyle style) : m_style(style) {}

  std::string section(const Section& one) const {
    std::string text = one.lines.empty() ? "" : paragraph(one.title);
    for (const std::string& line : one.lines) {
      text += paragraph(line, "  ", "    ");
    }
    return text;
  }

  std::string table(const Table& grid) const {
    return grid.rows.empty() ? "" : "\n" + render_folded(grid, m_style.width);
  }

  std::string report(const Run& run, const Analysis& analysis) const {
    std::string text = paragraph(report_title(run, analysis)) + paragraph(conditions_line(run));
    for (const std::string& line : correction_lines(run)) {
      text += paragraph(line);
    }
    for (const std::string& line : bisection_section(run).lines) {
      text += (text.ends_with(".\n") || !has_text(text, "\n\n") ? "\n" : "") + paragraph(line);
    }
    if (const std::string command = run.bisection ? command_toward_source(*run.bisection) : "";
        !command.empty()) {
      text += fmt::format("\nTo go on from source:\n  {}\n", printable(command));
    }
    const ArrangedRows rows = arrange_rows(run, analysis);
    text += shows_table(run, analysis) ? table(result_table(run, rows.shown)) : "";
    if (const Grid grid = sweep_grid(run, analysis, m_style.is_verbose); !grid.legend.empty()) {
      text += table(grid.table) + paragraph(grid.legend);
    }
    text += table(operations_table(run, analysis, m_style.is_verbose));
    text += table(quality_table(run)) + "\n";
    for (const Note& note : list_findings(run, analysis)) {
      text += paragraph(fmt::format("{}: {}", note.label, note.text), "", "  ");
    }
    text += paragraph(
        fmt::format("Result {}.{}", run.id,
                    m_style.is_verbose ? "" : " Add --verbose for the method and the details."));
    text += m_style.is_verbose ? details(run, analysis, rows) : "";
    const std::string form = bug_form(run, analysis);
    return form.empty() ? text : fmt::format("{}\nFor upstream's bug form:\n\n{}", text, form);
  }

private:
  std::string paragraph(const std::string& text, const std::string& first_indent = "",
                        const std::string& indent = "") const {
    return wrap(printable(text), std::min(m_style.width, k_max_text_width), first_indent, indent);
  }

  std::string details(const Run& run, const Analysis& analysis, const ArrangedRows& rows) const {
    std::string text = run.bisection ? table(trail_table(*run.bisection)) : "";
    if (shows_table(run, analysis)) {
      text += table(result_table(run, rows.folded)) + table(result_table(run, rows.side)) + "\n" +
              section(method_section(run, analysis)) + table(evidence_table(run, analysis));
    }
    text += "\n";
    std::vector<Section> sections = isolation_sections(run, 3);
    append(sections, setup_sections(run, analysis));
    for (const Section& one : sections) {
      text += section(one);
    }
    return text;
  }

  TextStyle m_style;
};

}  // namespace

std::string render_text(Results results, TextStyle style) {
  const TextWriter writer(style);
  Strings parts;
  for (const Result& result : results) {
    parts.push_back(writer.report(result.run, result.analysis));
  }
  if (results.size() > 1) {
    parts.push_back(writer.section({"Side by side", overview_notes(results)}));
    parts.push_back(render_aligned(overview_table(results)));
  }
  return join(parts, "\n");
}

}  // namespace ablab
