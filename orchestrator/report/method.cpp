// The Method section, which tells how the figures were measured.
#include <fmt/format.h>

#include "base/units.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

constexpr double k_noteworthy_bad_launches = 0.1;

void add_schedule_lines(const Run& run, const std::vector<Row>& rows, Strings& lines) {
  if (std::ranges::count(rows, Schedule::lockstep, &Row::schedule) > 0) {
    lines.emplace_back(
        traits_of(run).serves_requests
            ? "In lockstep, both servers stay loaded and answer the same requests in turn."
            : "In lockstep, both sides stay loaded and alternate every few tokens or operations, "
              "so they meet the same noise. "
              "All of their own time counts. A few more pairs alternate far more often, and a "
              "range is widened by what that changes.");
  }
  if (std::ranges::count(rows, Schedule::turns, &Row::schedule) > 0) {
    lines.emplace_back(
        "Launched in turns, both sides run at once but get the CPUs in alternate slices of a few "
        "milliseconds, so they meet the same noise. A few pairs launched one after the other check "
        "that this does not distort the "
        "change.");
  }
  std::map<std::string, Strings> by_reason;
  for (const Row& row : rows) {
    if (!row.schedule_reason.empty()) {
      add_unique(by_reason[row.schedule_reason],
                 short_row_name(run, row) + (row.rejected_turns
                                                 ? fmt::format(" (interleaved, it read {})",
                                                               delta_text(*row.rejected_turns))
                                                 : ""));
    }
  }
  for (const auto& [reason, names] : by_reason) {
    lines.push_back(fmt::format("The sides were launched one after the other for {}, as {}.",
                                list_some(names, 6), reason));
  }
}

void add_survey_lines(const Survey& survey, Strings& lines) {
  if (!survey.screened.empty()) {
    lines.push_back(
        fmt::format("After {} profiled, {} got one to three short pairs each. The rows are the "
                    "worst and the best of "
                    "those, or usual cases, and were measured afresh.",
                    survey.cases == 1 ? "1 case was" : fmt::format("{} cases were", survey.cases),
                    count_of(survey.screened.size(), "case")));
  } else if (survey.remark.empty()) {
    lines.push_back(
        fmt::format("Before any timing, {} profiled. The rows are those that spent the most time "
                    "in the changed code, and a common case.",
                    survey.cases == 1 ? "1 case was" : fmt::format("{} cases were", survey.cases)));
  }
  if (!survey.unreached.empty()) {
    lines.push_back(fmt::format("No case reached {}.", list_some(survey.unreached, 8)));
  }
  if (!survey.held_back.empty()) {
    lines.push_back(fmt::format("These also run the changed code, and were not timed: {}.",
                                list_some(survey.held_back, 8)));
  }
}

}  // namespace

Section method_section(const Run& run, const Analysis& analysis) {
  Section section{"Method", {}};
  if (!shows_table(run, analysis)) {
    return section;
  }
  Strings& lines = section.lines;
  lines.push_back(
      fmt::format("A pair is one fresh launch of each side, in random order. A row's change is the "
                  "mean over its pairs, and the ranges "
                  "hold for all rows at once. No change means a range within ±{}.",
                  format_percent(run.measure.margin)));
  const std::vector<Row> rows = speed_rows(run, analysis);
  add_schedule_lines(run, rows, lines);
  if (std::ranges::any_of(rows, [](const Row& row) { return row.layouts > 1; })) {
    lines.emplace_back(
        "A link layout is the same code at other addresses. A change that vanishes there was luck, "
        "and gets no verdict.");
  }
  if (std::ranges::any_of(rows, [](const Row& row) { return row.tokens_compared > 0; }) &&
      std::ranges::none_of(rows, [](const Row& row) { return row.diverges_at.has_value(); })) {
    lines.emplace_back("At temperature 0, all sides generated the same tokens in every pair.");
  }
  const double unexcluded =
      std::ranges::max(rows, {}, &Row::unexcluded_bad_launches).unexcluded_bad_launches.value_or(0);
  if (unexcluded > k_noteworthy_bad_launches) {
    lines.push_back(
        fmt::format("These pairs could have missed a slowdown that strikes only some launches, up "
                    "to {} of them. "
                    "Raise measure.min_pairs to exclude that.",
                    format_percent(unexcluded)));
  }
  if (run.is_sandboxed) {
    lines.emplace_back("The sides were built and launched in a sandbox.");
  }
  if (run.survey) {
    add_survey_lines(*run.survey, lines);
  }
  for (const Tier& tier : run.tiers) {
    if (!tier.skipped.empty()) {
      lines.push_back(fmt::format("The CPU backend {} has no rows: {}.", tier.name, tier.skipped));
    }
  }
  if (std::ranges::any_of(run.models, &Model::synthetic)) {
    lines.emplace_back(
        "A model with random weights runs the same kernels as a trained one of its type.");
  }
  return section;
}

}  // namespace ablab
