// The summary sentences in JSON and CSV. Scripts read them, so do not change their wording.
#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

std::string rows_with_deltas(const Run& run, std::vector<Row> rows) {
  std::ranges::stable_sort(rows, std::greater{}, [&](const Row& row) {
    return std::pair(!run.metrics[row.metric].side, std::abs(row.estimate.delta.value_or(0)));
  });
  Strings names;
  for (const Row& row : rows) {
    names.push_back(fmt::format("{} ({})", row_name(run, row), delta_text(row.estimate)));
  }
  return list_some(names, 3);
}

std::string coverage(const Run& run) {
  Strings compilers;
  for (const ArmRecord& arm : run.arms) {
    const char* unknown = arm.base.empty() ? "prebuilt programs" : "no compiler";
    add_unique(compilers, arm.compiler.empty() ? unknown : arm.compiler);
  }
  Strings parts{join(compilers, " and ")};
  for (const Model& model : run.models) {
    parts.push_back(model.name);
  }
  for (const ArmRecord& arm : run.arms) {
    if (!arm.device.empty()) {
      add_unique(parts, arm.device);
    }
  }
  Strings threads;
  for (const Cell& cell : run.cells) {
    if (cell.threads > 0) {
      add_unique(threads, std::to_string(cell.threads));
    }
  }
  if (!threads.empty()) {
    parts.push_back(join(threads, " and ") + (threads == Strings{"1"} ? " thread" : " threads"));
  }
  return fmt::format("measured on {} with {}", run.machine.cpu, join(parts, ", "));
}

}  // namespace

std::string opening_sentence(const Analysis& analysis) {
  std::string edited;
  std::string untested;
  for (const Warning& warning : analysis.warnings) {
    if (warning.code == "benchmark-changed" && edited.empty()) {
      edited = warning.message;
    } else if (warning.code == "changed-code-not-run") {
      untested =
          " The changed code takes no measurable time in any row, so this table does not test it.";
    }
  }
  return trim(edited + untested);
}

std::string summary_sentence(const Run& run, const Analysis& analysis) {
  if (analysis.status == Status::invalid) {
    return fmt::format("This result is invalid, and supports no verdict: see the warnings; {}.",
                       coverage(run));
  }
  std::map<Verdict, std::vector<Row>> by_verdict;
  for (const Row& row : analysis.rows) {
    if (!run.metrics[row.metric].side || (has_moved(row.verdict()) && !row.control)) {
      by_verdict[row.verdict()].push_back(row);
    }
  }
  Strings parts;
  for (const Verdict verdict : {Verdict::worse, Verdict::better}) {
    if (by_verdict.contains(verdict)) {
      parts.push_back(
          fmt::format("{} in {}", name_of(verdict), rows_with_deltas(run, by_verdict[verdict])));
    }
  }
  if (by_verdict.contains(Verdict::same)) {
    parts.push_back(fmt::format("the same within ±{} in {}", format_percent(run.measure.margin),
                                count_of(by_verdict[Verdict::same].size(), "row")));
  }
  if (by_verdict.contains(Verdict::undecided)) {
    parts.push_back(
        fmt::format("undecided in {}", count_of(by_verdict[Verdict::undecided].size(), "row")));
  }
  parts.push_back(coverage(run));
  std::string sentence = join(parts, "; ") + ".";
  sentence[0] = static_cast<char>(std::toupper(sentence[0]));
  return sentence;
}

}  // namespace ablab
