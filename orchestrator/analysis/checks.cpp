#include "analysis/checks.hpp"

#include <fmt/format.h>

#include <cmath>

#include "record/names.hpp"

namespace ablab {
namespace {

std::string judge_ending(const CheckRun& run, const std::string& arm) {
  if (run.timed_out) {
    return fmt::format("it {} in '{}', which is neither a pass nor a fail", run.failure, arm);
  }
  if (run.passed == run.should_pass) {
    return {};
  }
  return run.passed ? fmt::format("it should fail in '{}', and passes", arm)
                    : fmt::format("it fails in '{}' ({})", arm, run.failure);
}

std::string judge_number(const CheckSpec& check, const CheckRun& run, const std::string& arm,
                         const CheckRun& reference, const std::string& reference_arm) {
  if (!run.number) {
    return fmt::format("its regex finds no whole number in the output of '{}'", arm);
  }
  const double number = *run.number;
  if (check.at_least && number < *check.at_least) {
    return fmt::format("it reads {} in '{}', below {}", number, arm, *check.at_least);
  }
  if (check.at_most && number > *check.at_most) {
    return fmt::format("it reads {} in '{}', above {}", number, arm, *check.at_most);
  }
  const double expected = reference.number.value_or(number);
  const bool compares = check.tolerance || (!check.at_least && !check.at_most);
  const Tolerance tolerance = check.tolerance.value_or(Tolerance{});
  const double allowed = tolerance.amount * (tolerance.is_relative ? std::abs(expected) : 1);
  // Allow for floating-point error, so that a difference of exactly `allowed` passes.
  if (compares && std::abs(number - expected) > allowed * (1 + 1e-9)) {
    return fmt::format("it reads {} in '{}' and {} in '{}', more than {:.3g} apart", expected,
                       reference_arm, number, arm, allowed);
  }
  return {};
}

}  // namespace

std::string judge_check(const CheckSpec& check, const std::vector<CheckRun>& runs,
                        const std::vector<ArmRecord>& arms) {
  if (std::ranges::all_of(runs, &CheckRun::passed) &&
      !std::ranges::all_of(runs, &CheckRun::should_pass)) {
    return "it passes in every side, also where it should fail, so it proves nothing";
  }
  Strings problems;
  for (size_t arm = 0; arm < runs.size(); ++arm) {
    problems.push_back(judge_ending(runs[arm], arms[arm].name));
  }
  const auto first =
      static_cast<size_t>(std::ranges::find(runs, true, &CheckRun::passed) - runs.begin());
  for (size_t arm = first; arm < runs.size(); ++arm) {
    if (runs[arm].passed && !check.regex.empty()) {
      problems.push_back(
          judge_number(check, runs[arm], arms[arm].name, runs[first], arms[first].name));
    }
    if (runs[arm].passed && check.same_output && runs[arm].output != runs[first].output) {
      problems.push_back(fmt::format("its output in '{}' differs from that in '{}'", arms[arm].name,
                                     arms[first].name));
    }
  }
  std::erase(problems, "");
  if (problems.empty() && check.same_output && first < runs.size() && runs[first].output.empty()) {
    return "it prints nothing to stdout, so equal output proves nothing";
  }
  return join(problems, "; ");
}

}  // namespace ablab
