// The lines that say whether a result can be trusted: its commits, checks and corrections.
#include <fmt/format.h>

#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

std::string pin_line(const Pin& pin) {
  std::string place;
  switch (pin.standing) {
    case PublicationStatus::unpublished:
      place = fmt::format("on no remote of {}", pin.source);
      break;
    case PublicationStatus::local:
      place = fmt::format("local: {} has no remote", pin.source);
      break;
    case PublicationStatus::other_ref:
      place = fmt::format("in {}, but not on its default branch", pin.source);
      break;
    case PublicationStatus::default_branch:
      place = fmt::format("on the default branch of {}", pin.source);
      break;
  }
  return fmt::format("{}: {}{}", pin_name(pin), place, pin.rechecked ? "" : " (not rechecked)");
}

std::string check_line(const Run& run, const CheckRecord& check) {
  Strings arms;
  for (size_t arm = 0; arm < check.runs.size(); ++arm) {
    const CheckRun& one = check.runs[arm];
    const std::string ending = one.passed ? "passes" : "fails";
    arms.push_back(fmt::format("{} in '{}'{}",
                               one.number ? fmt::format("reads {}", *one.number) : ending,
                               run.arms[arm].name, one.should_pass ? "" : " (expected to fail)"));
  }
  const bool equal = check.problem.empty() && !check.runs[0].output.empty();
  return fmt::format("{} is {}: {}{}", check_name(check), check.problem.empty() ? "met" : "NOT met",
                     join(arms, ", "), equal ? ", with equal output" : "");
}

}  // namespace

Strings correction_lines(const Run& run) {
  Strings lines;
  for (const Correction& correction : run.corrections) {
    lines.push_back(
        fmt::format("{} on {}{}",
                    correction.superseded_by.empty() ? "Retracted"
                                                     : "Superseded by " + correction.superseded_by,
                    correction.date, correction.reason.empty() ? "." : ": " + correction.reason));
  }
  return lines;
}

std::string unpublished_line(const Run& run) {
  Strings commits;
  for (const Pin& pin : run.pins) {
    for (const std::string& commit :
         pin.standing == PublicationStatus::unpublished ? pin.foreign_commits : Strings{}) {
      add_unique(commits, commit);
    }
  }
  Strings parts;
  if (!commits.empty()) {
    parts.push_back(fmt::format("unpublished commits ({})", list_some(commits, 4)));
  }
  if (!run.uncommitted.empty()) {
    parts.push_back(fmt::format("{} ({})", count_of(run.uncommitted.size(), "uncommitted file"),
                                list_some(run.uncommitted, 4)));
  }
  return fmt::format(
      "This result is not reproducible from the upstream: it was built with {}. Its folder has "
      "the difference, in unpublished/.",
      join(parts, " and "));
}

std::string compared_line(const Run& run) {
  Strings parts;
  if (run.commits && !run.commits->empty()) {
    Strings authors;
    for (const ChangeCommit& commit : *run.commits) {
      add_unique(authors, commit.author);
    }
    parts.push_back(
        fmt::format("{} by {}", count_of(run.commits->size(), "commit"), list_some(authors, 3)));
  }
  if (!run.uncommitted.empty()) {
    parts.push_back("uncommitted " + list_some(run.uncommitted, 4));
  }
  std::string line = fmt::format(
      "{} {}{}", parts.empty() ? "Against" : join(parts, " and ") + " against",
      run.arms[0].base.substr(0, 9), run.base_branch.empty() ? "" : " of " + run.base_branch);
  line[0] = static_cast<char>(std::toupper(line[0]));
  return line;
}

Strings caveats(const Run& run) {
  Strings lines = correction_lines(run);
  if (!run.is_reproducible()) {
    lines.push_back(unpublished_line(run));
  }
  return lines;
}

Section pins_section(const Run& run) {
  Section section{"Where the commits are", {}};
  std::ranges::transform(run.pins, std::back_inserter(section.lines), pin_line);
  if (!run.fixes.empty()) {
    section.lines.push_back("every side contains " + join(run.fixes, ", "));
  }
  return section;
}

Section checks_section(const Run& run) {
  Section section{"Checks", {}};
  for (const CheckRecord& check : run.checks) {
    section.lines.push_back(check_line(run, check));
  }
  return section;
}

}  // namespace ablab
