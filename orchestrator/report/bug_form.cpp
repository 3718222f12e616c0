#include <fmt/format.h>

#include "base/units.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"
#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {

std::string bug_form(const Run& run, const Analysis& analysis) {
  if (!run.bisection || !traits_of(run).loads_models || run.bisection->culprit() == nullptr) {
    return {};
  }
  const Bisection& bisection = *run.bisection;
  const Finding& finding = *bisection.culprit();
  if (!bisection.followed.value().is_loss || !(bisection.releases || !run.line.empty())) {
    return {};
  }
  const HistoryCommit& bad = bisection.history[finding.to];
  const std::string good = short_id(bisection.history[finding.from].commit);
  const std::span<const HistoryCommit> commits =
      bisection.releases
          ? std::span(bisection.releases->commits)
          : std::span(bisection.history).subspan(finding.from + 1, finding.to - finding.from);
  Strings lines;
  if (bisection.releases) {
    lines.push_back(fmt::format("First bad build: {}; last good: {}",
                                first_release_text(bisection, finding), good));
  }
  if (commits.size() == 1) {
    lines.push_back(
        fmt::format("First bad commit: {} {}", short_id(commits[0].commit), commits[0].subject));
  } else {
    lines.push_back(fmt::format("First bad commit: in {}..{}", good, short_id(bad.commit)));
  }
  const ArmRecord& arm = run.arms.back();
  Strings machine{run.machine.cpu, format_size(run.machine.memory_bytes), arm.device,
                  "Linux " + run.machine.kernel, arm.compiler};
  std::erase(machine, "");
  lines.push_back("Machine: " + join(machine, ", "));
  if (const std::string differences = placement_differences(run); !differences.empty()) {
    lines.push_back("What differs: " + differences);
  }
  std::string text;
  for (const std::string& line : lines) {
    text += fmt::format("- {}\n", escape_markdown(line));
  }
  if (!run.line.empty()) {
    // Absolute paths are cut to their file names, as the reader does not have these folders.
    const Strings words = transformed(run.line, [](const std::string& word) {
      return replace_pattern(word, R"((\A|[=,])~?/[^,]*/)", "$1");
    });
    text += fmt::format("\nCommand:\n\n    {}\n", printable(shell_words(words)));
  }
  const Result result{.run = run, .analysis = analysis};
  return fmt::format("{}\n{}", text, render_comparison({&result, 1}));
}

}  // namespace ablab
