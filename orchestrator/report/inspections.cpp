// What was shown besides the timing: the output, the changed code's share, the cause and the
// layouts.

#include <fmt/format.h>

#include <cmath>

#include "analysis/estimate.hpp"
#include "analysis/inspections.hpp"
#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_named_rows = 6;
constexpr size_t k_max_causes = 4;
constexpr size_t k_max_name_length = 70;

/// Rows of which the same is said share a clause.
class Clauses {
public:
  void add(const std::string& before, const std::string& row, const std::string& after = "") {
    const auto key = std::pair(before, after);
    add_unique(m_order, key);
    add_unique(m_rows[key], row);
  }

  void append_to(Strings& lines, const std::string& title) const {
    Strings parts;
    for (const auto& key : m_order) {
      const Strings& rows = m_rows.at(key);
      parts.push_back(
          fmt::format("{} in {}{}", key.first, list_some(rows, k_max_named_rows), key.second));
    }
    if (!parts.empty()) {
      lines.push_back(fmt::format("{}: {}.", title, join(parts, "; ")));
    }
  }

private:
  std::vector<std::pair<std::string, std::string>> m_order;
  std::map<std::pair<std::string, std::string>, Strings> m_rows;
};

/// Without its parameters, and cut short.
std::string short_name(const std::string& function) {
  const std::string name = replace_pattern(function, R"((?<=[\w>])\((?!anonymous).*)", "");
  return name.size() > k_max_name_length ? name.substr(0, k_max_name_length) + "..." : name;
}

void add_output(const OutputCheck& check, const std::string& row, Clauses& clauses) {
  const std::string with_error =
      check.error ? fmt::format("{} (error {:.1e})", row, *check.error) : row;
  switch (check.state) {
    case Output::identical:
      return clauses.add("identical", row);
    case Output::close:
      return clauses.add("matches to rounding", with_error);
    case Output::differs:
      return clauses.add("differs",
                         check.error ? with_error : fmt::format("{} ({})", row, check.remark));
    case Output::unchecked:
      return clauses.add("not checked", row, check.remark.empty() ? "" : ", as " + check.remark);
  }
}

void add_changed_code(const ProfileSummary& profile, const std::string& row, Clauses& clauses) {
  if (!profile.changed) {
    clauses.add("not checked", row, ", as " + profile.remark);
  } else if (profile.not_run_below) {
    clauses.add("no measurable time", row);
  } else {
    const double share = std::max(profile.changed->baseline, profile.changed->share);
    clauses.add("ran", fmt::format("{} ({} of the time)", row,
                                   share < 0.001 ? "under 0.1%" : format_percent(share)));
  }
}

std::string cause_line(const Run& run, const Row& row) {
  Strings parts;
  for (const FunctionTime& function : row.functions) {
    if (parts.empty() ? function.part > 0 : function.part > 0.15) {
      const double larger_ms = 1000 * std::max(function.baseline_s, function.time_s);
      parts.push_back(fmt::format(
          "{} ({}) went from {} to {} ms, {} of the difference", short_name(function.name),
          function.changed ? "changed" : "not changed",
          format_like(1000 * function.baseline_s, larger_ms),
          format_like(1000 * function.time_s, larger_ms), format_percent(function.part)));
    }
  }
  return fmt::format("Cause in {}: {}.", row_name(run, row), list_some(parts, 3));
}

void add_layouts(const Inspection& inspection, const Row& row, const std::string& name,
                 Clauses& clauses) {
  if (has_moved(row.verdict) && row.across_layouts) {
    // Only a row whose layouts disagree rests on nothing but them.
    const bool is_as_built =
        row.estimate.pairs > row.layouts || row.as_built->delta == row.estimate.delta;
    clauses.add(
        "holds",
        fmt::format("{} ({}{})", name, count_of(row.layouts, "link layout"),
                    is_as_built ? ""
                                : fmt::format(", though it reads {} as built",
                                              format_change(row.as_built->delta.value_or(0)))));
  } else if (has_moved(row.verdict)) {
    clauses.add("not checked", name, ", as " + inspection.layout_remark);
  }
}

void add_unsampled_functions(const Run& run, Strings& lines) {
  std::map<std::string, bool> was_sampled;
  for (const FileChange& change : run.file_changes) {
    for (const FunctionChange& function : change.functions) {
      was_sampled[short_name(replace_pattern(function.name, R"(\.cold\b)", ""))] |=
          function.share.has_value();
    }
  }
  Strings names;
  for (const auto& [name, sampled] : was_sampled) {
    append(names, sampled ? Strings{} : Strings{name});
  }
  if (!names.empty() && names.size() < was_sampled.size()) {
    lines.push_back(
        fmt::format("Not tested: {} changed and took no measurable time.", list_some(names, 3)));
  }
}

void add_survey(const Survey& survey, Strings& lines) {
  lines.push_back(
      survey.remark.empty()
          ? fmt::format("Choice: these rows spent the most time in the changed code, of {} tried.",
                        count_of(survey.cases, "case"))
          : fmt::format("Choice: these rows are a standard set, as {}.", survey.remark));
  Strings names;
  std::ranges::transform(survey.unreached, std::back_inserter(names), short_name);
  for (const auto& [title, items] :
       {std::pair("Changed, and run by no case", names),
        {"Also run the changed code, and were not measured", survey.held_back},
        {"Tiers that were not measured", survey.untested_tiers}}) {
    append(lines,
           items.empty() ? Strings{} : Strings{fmt::format("{}: {}.", title, list_some(items, 5))});
  }
}

}  // namespace

std::string opening_sentence(const Run& run) {
  const auto edit = std::ranges::find(run.warnings, "benchmark-changed", &Warning::code);
  return trim((edit == run.warnings.end() ? "" : edit->message) +
              (changed_code_not_run(run)
                   ? " The changed code takes no measurable time in any row, so "
                     "this table does not test it."
                   : ""));
}

Strings leading_lines(const Run& run) {
  Strings lines{opening_sentence(run)};
  append(lines, caveats(run));
  std::erase(lines, "");
  return lines;
}

Section inspection_section(const Run& run, const Analysis& analysis) {
  Section section{"What was checked", {}};
  if (run.rules == k_first_rules || !shows_table(run, analysis)) {
    return section;
  }
  Clauses outputs;
  Clauses changed_code;
  Clauses layouts;
  std::vector<Row> explained;
  for (const Row& row : speed_rows(run, analysis)) {
    const Cell& cell = run.cells[row.cell];
    const std::string name =
        cell_name(run, row.cell) +
        (run.arms.size() > 2 ? fmt::format(" of '{}'", run.arms[row.arm].name) : "");
    const Inspection inspection = cell.inspections.empty()
                                      ? Inspection{.profile = {.remark = row.output.remark},
                                                   .layout_remark = row.output.remark}
                                      : cell.inspections[row.arm];
    add_output(row.output, name, outputs);
    if (!cell.same_code(row.arm)) {
      add_changed_code(inspection.profile, name, changed_code);
      add_layouts(inspection, row, row_name(run, row), layouts);
    }
    if (has_moved(row.timing_verdict) &&
        std::ranges::any_of(row.functions, [](const FunctionTime& one) { return one.part > 0; })) {
      explained.push_back(row);
    }
  }
  outputs.append_to(section.lines, "Output");
  changed_code.append_to(section.lines, "Changed code");
  std::ranges::stable_sort(explained, std::greater{},
                           [](const Row& row) { return std::abs(row.estimate.delta.value_or(0)); });
  for (size_t index = 0; index < std::min(explained.size(), k_max_causes); ++index) {
    section.lines.push_back(cause_line(run, explained[index]));
  }
  layouts.append_to(section.lines, "Layout");
  add_unsampled_functions(run, section.lines);
  if (run.survey) {
    add_survey(*run.survey, section.lines);
  }
  return section;
}

}  // namespace ablab
