#include <fmt/format.h>

#include <cmath>

#include "record/names.hpp"
#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

/// Cuts text to `max_count` bytes and adds "...". It never splits a UTF-8 sequence.
std::string cut(const std::string& text, size_t max_count) {
  if (text.size() <= max_count) {
    return text;
  }
  while (max_count > 0 && (static_cast<unsigned char>(text[max_count]) & 0xc0U) == 0x80U) {
    --max_count;
  }
  return text.substr(0, max_count) + "...";
}

std::string folded(const std::string& title, const std::string& body) {
  return body.empty()
             ? ""
             : fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n", title, body);
}

/// Writes reports with a limit on every list, table and code block, so that a smaller `most_rows`
/// gives a shorter text.
class Writer {
public:
  explicit Writer(size_t most_rows) : m_max_rows(most_rows), m_max_lines(most_rows / 8 + 2) {}

  std::string write(Results results) const {
    std::string text;
    if (results.size() > 1) {
      text = "### Side by side\n\n" + table(overview_table(results)) +
             bullets(overview_notes(results));
    }
    for (const Result& result : results.first(std::min(results.size(), m_max_lines))) {
      text += report(result.run, result.analysis);
    }
    if (results.size() > m_max_lines) {
      text +=
          fmt::format("{} did not fit.\n", count_of(results.size() - m_max_lines, "more result"));
    }
    return trim(text) + "\n";
  }

  std::string table(Table grid) const {
    if (grid.rows.empty()) {
      return {};
    }
    const size_t left_out = grid.rows.size() - std::min(grid.rows.size(), m_max_rows);
    if (left_out > 0) {
      grid.rows = most_important_rows(grid, m_max_rows);
    }
    Strings titles;
    std::string rule = "|";
    for (const Column& column : grid.columns) {
      titles.push_back(column.title);
      rule += column.align == Align::right ? "--:|" : "---|";
    }
    std::string text = table_line(titles) + rule + "\n";
    for (const Strings& row : grid.rows) {
      text += table_line(row);
    }
    return left_out == 0 ? text + "\n"
                         : fmt::format("{}\n{} did not fit; the CSV and HTML reports have all.\n\n",
                                       text, count_of(left_out, "more row"));
  }

private:
  std::string line(const std::string& text) const {
    return escape_markdown(cut(text, 200 + 4 * m_max_rows));
  }

  std::string table_line(const Strings& cells) const {
    std::string text = "|";
    for (const std::string& cell : cells) {
      text += fmt::format(" {} |", line(cell));
    }
    return text + "\n";
  }

  std::string bullets(const Strings& lines) const {
    std::string text;
    for (size_t index = 0; index < std::min(lines.size(), m_max_lines); ++index) {
      text += fmt::format("- {}\n", line(lines[index]));
    }
    if (lines.size() > m_max_lines) {
      text += fmt::format("- and {} more\n", lines.size() - m_max_lines);
    }
    return text.empty() ? text : text + "\n";
  }

  std::string sections(const std::vector<Section>& all) const {
    std::string text;
    for (size_t index = 0; index < std::min(all.size(), m_max_lines + 8); ++index) {
      if (!all[index].lines.empty()) {
        text += fmt::format("**{}**\n\n{}", line(all[index].title), bullets(all[index].lines));
      }
    }
    return text;
  }

  std::string fenced(const std::string& language, std::string code, size_t share = 1) const {
    if (const size_t max_count = 24 * share * m_max_rows; code.size() > max_count) {
      code.erase(code.rfind('\n', max_count) + 1);
      code += "[cut short: the result's folder has all of it]\n";
    }
    std::string fence = "```";
    while (has_text(code, fence)) {
      fence += '`';
    }
    return fmt::format("{0}{1}\n{2}{0}\n\n", fence, language,
                       printable_lines(replace_all(code, "\r\n", "\n")));
  }

  std::string changes(const Run& run) const {
    std::string text = sections(isolation_sections(run, 15));
    for (const ArmRecord& arm : run.arms) {
      text += arm.diff.empty()
                  ? ""
                  : fmt::format("**{}**\n\n{}", line(arm.name), fenced("diff", arm.diff));
    }
    return text;
  }

  std::string findings(const Run& run, const Analysis& analysis) const {
    const std::vector<Note> notes = list_findings(run, analysis);
    std::string text;
    for (size_t index = 0; index < std::min(notes.size(), m_max_lines + 8); ++index) {
      text += fmt::format("- **{}:** {}\n", notes[index].label, line(notes[index].text));
    }
    return text.empty() ? text : text + "\n";
  }

  std::string report(const Run& run, const Analysis& analysis) const {
    std::string text = fmt::format("### {}\n\n{}\n\n", line(report_title(run, analysis)),
                                   line(conditions_line(run)));
    for (const std::string& correction : correction_lines(run)) {
      text += fmt::format("> **{}**\n\n", trim(line(correction)));
    }
    text += bullets(bisection_section(run).lines);
    if (const std::string command = run.bisection ? command_toward_source(*run.bisection) : "";
        !command.empty()) {
      text += fmt::format("To go on from source:\n\n    {}\n\n", printable(command));
    }
    const ArrangedRows rows =
        shows_table(run, analysis) ? arrange_rows(run, analysis) : ArrangedRows{};
    text += table(result_table(run, rows.shown));
    if (const Grid grid = sweep_grid(run, analysis); !grid.legend.empty()) {
      text += table(grid.table) + fmt::format("<sub>{}</sub>\n\n", line(grid.legend));
    }
    text += table(operations_table(run, analysis)) + table(quality_table(run)) +
            findings(run, analysis);
    text += fmt::format("<sub>ablab {}, result {}</sub>\n\n", line(run.version), line(run.id));
    text += folded("Steps", run.bisection ? table(trail_table(*run.bisection)) : "");
    text += folded("Other rows",
                   table(result_table(run, rows.folded)) + table(result_table(run, rows.side)));
    text += folded("Method, commits, flags and machine",
                   sections({method_section(run, analysis)}) +
                       (rows.shown.empty() ? "" : table(evidence_table(run, analysis))) +
                       sections(setup_sections(run, analysis)));
    text += folded("What changed", changes(run));
    return text + folded("Repeat this", fenced("sh", repeating_script(run), 3));
  }

  size_t m_max_rows;
  size_t m_max_lines;
};

}  // namespace

std::string escape_markdown(const std::string& text) {
  // An _ or @ inside a word, and a bracket that forms no link, need no escape.
  const std::string escaped = replace_pattern(
      printable(text), R"([\\`*|<>&~$#]|(?<![[:alnum:]])_|_(?![[:alnum:]])|\](?=[(\[:]))",
      R"(\\$&)");
  return replace_pattern(escaped, R"((?<![[:alnum:]])@)", "@\u200b");
}

std::string markdown_table(const Table& table) {
  return trim(Writer(k_max_markdown_bytes).table(table)) + "\n";
}

std::string render_markdown(Results results) {
  std::string text;
  for (size_t rows = 512; rows > 0;) {
    text = Writer(rows).write(results);
    if (text.size() < k_max_markdown_bytes) {
      break;
    }
    // The text's size grows no faster than rows². So to fit, `rows` must shrink by a factor of at
    // least sqrt(excess).
    const double excess = static_cast<double>(text.size()) / k_max_markdown_bytes;
    rows = std::min(rows * 3 / 4,
                    static_cast<size_t>(static_cast<double>(rows) / std::sqrt(excess)) + 1);
  }
  return cut(text, k_max_markdown_bytes - 4);
}

}  // namespace ablab
