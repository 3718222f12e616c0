#include <fmt/format.h>

#include "record/names.hpp"
#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

constexpr size_t k_functions_per_file = 15;
constexpr size_t k_most_diff_bytes = 12000;

std::string table_line(const Strings& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) {
    line += fmt::format(" {} |", escape_markdown(cell));
  }
  return line + "\n";
}

std::string render(const Table& table) {
  Strings titles;
  std::string rule = "|";
  for (const Column& column : table.columns) {
    titles.push_back(column.title);
    rule += column.align == Align::right ? "--:|" : "---|";
  }
  std::string text = table_line(titles) + rule + "\n";
  for (const Strings& row : table.rows) {
    text += table_line(row);
  }
  return text;
}

std::string bullets(const Strings& lines) {
  std::string text;
  for (const std::string& line : lines) {
    text += fmt::format("- {}\n", escape_markdown(line));
  }
  return text;
}

std::string render(const Section& section) {
  return section.lines.empty() ? ""
                               : fmt::format("**{}**\n\n{}\n", escape_markdown(section.title),
                                             bullets(section.lines));
}

std::string folded(const std::string& title, const std::string& body) {
  return body.empty()
             ? ""
             : fmt::format("\n<details><summary>{}</summary>\n\n{}</details>\n", title, body);
}

std::string fenced_diff(const ArmRecord& arm) {
  std::string diff = arm.diff;
  if (diff.size() > k_most_diff_bytes) {
    diff.erase(diff.rfind('\n', k_most_diff_bytes) + 1);
    diff += "[cut short: the result's folder has the whole diff]\n";
  }
  std::string fence = "```";
  while (has_text(diff, fence)) {
    fence += '`';
  }
  return fmt::format("**{}**\n\n{}diff\n{}{}\n\n", escape_markdown(arm.name), fence, diff, fence);
}

std::string setup(const Run& run, const Analysis& analysis) {
  Section arms{run.upstream.empty() ? "Arms" : fmt::format("Arms, from {}", run.upstream),
               arm_lines(run)};
  Section flags{"CMake options", {}};
  for (const ArmRecord& arm : run.arms) {
    if (!arm.cmake.empty()) {
      add_unique(flags.lines, shell_words(option_words(arm.cmake)));
    }
  }
  Section reasons{"Reasons for the predictions", {}};
  for (const Prediction& prediction : run.predictions) {
    if (!prediction.why.empty()) {
      reasons.lines.push_back(fmt::format("{}: {}", prediction_text(prediction), prediction.why));
    }
  }
  return render(arms) + render(flags) + render(reasons) + render(ranking_section(run, analysis)) +
         render(conditions_section(run, analysis));
}

}  // namespace

std::string escape_markdown(const std::string& text) {
  // An underscore inside a word, an @ inside a word and a bracket with no link are plain already.
  const std::string escaped = replace_pattern(
      printable(text), R"([\\`*|<>&~$#]|(?<![[:alnum:]])_|_(?![[:alnum:]])|\](?=[(\[:]))",
      R"(\\$&)");
  return replace_pattern(escaped, R"((?<![[:alnum:]])@)", "@\u200b");
}

std::string render_markdown(const Run& run, const Analysis& analysis) {
  Strings notes;
  for (const Warning& warning : analysis.warnings) {
    notes.push_back(fmt::format("Warning: {}", warning.message));
  }
  append(notes, table_notes(run, analysis));

  std::string changes;
  for (const Section& section : isolation_sections(run, k_functions_per_file)) {
    changes += render(section);
  }
  for (const ArmRecord& arm : run.arms) {
    changes += arm.diff.empty() ? "" : fenced_diff(arm);
  }
  std::string text =
      fmt::format("### {}\n\n{}", escape_markdown(run.name), render(bisection_section(run)));
  if (!run.bisection || has_pairs(analysis)) {
    text += fmt::format("{}\n{}\n\n", render(result_table(run, analysis)),
                        escape_markdown(summary_sentence(run, analysis)));
  }
  return fmt::format(
      "{}{}{}{}{}\nablab {}, result {} ({})\n", text, bullets(notes),
      folded("Steps", run.bisection ? render(trail_table(*run.bisection)) + "\n" : ""),
      folded("Setup", setup(run, analysis)), folded("What changed", changes),
      escape_markdown(run.version), escape_markdown(run.id), name_of(analysis.status));
}

}  // namespace ablab
