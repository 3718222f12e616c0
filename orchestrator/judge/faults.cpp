#include "judge/faults.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <set>
#include "record/names.hpp"

namespace ablab {
namespace {

/// The failures that count against an arm. If interleaved pairs always fail, the arms probably
/// cannot run at the same time. Those failures are no arm's fault, and are left out.
std::vector<FailedPair> counted_failures(const CellSamples& samples) {
  std::vector<FailedPair> whole = samples.failures;
  const size_t together =
      std::erase_if(whole, [](const FailedPair& one) { return is_interleaved(one.kind); });
  return samples.interleaved.empty() && together >= Policy::k_failures_to_show_conflict
             ? whole
             : samples.failures;
}

Doubts check_failures(const Evidence& evidence, size_t arm) {
  const auto& [run, cell, samples, table] = evidence;
  const std::vector<FailedPair> failures = counted_failures(samples);
  if (failures.empty()) {
    return {};
  }
  const std::vector<size_t> counts = failures_by_arm(run, samples);
  if (!samples.has_pairs() && std::ranges::min(counts) > 0) {
    return {{"cell-failed", Forbids::any,
             fmt::format("{} fails on every side, so it has no figures: {}.", cell_name(run, cell),
                         failures.back().cause)}};
  }
  size_t tries = failures.size();
  samples.for_each_pair([&](const Pair& /*pair*/) { ++tries; });
  const auto launches = [&](size_t one) {
    return tries - std::ranges::count_if(failures, [&](const FailedPair& failure) {
             return contains(failure.unfinished, one);
           });
  };
  const bool fails_more =
      counts[arm] > counts[0] || counts[arm] * launches(0) > counts[0] * launches(arm);
  Strings parts;
  for (size_t one = 0; one < counts.size(); ++one) {
    parts.push_back(fmt::format("{}{} in '{}'", counts[one],
                                launches(one) < tries ? fmt::format(" of {}", launches(one)) : "",
                                run.arms[one].name));
  }
  return {
      {"launches-failed", fails_more ? Forbids::win : Forbids::nothing,
       fmt::format("In {}, launches failed in {} of {}: {}. The last: {}. A side that fails more "
                   "often than the first cannot be better or the same. See logs/launches.log.",
                   cell_name(run, cell), failures.size(), count_of(tries, "pair"),
                   join(parts, ", "), failures.back().cause)}};
}

Doubts check_untimed_launches(const Evidence& evidence, size_t arm) {
  const std::vector<Inspection>& inspections = evidence.cell().inspections;
  if (inspections.empty() || inspections[arm].failure.empty()) {
    return {};
  }
  const Run& run = evidence.run;
  return {
      {"launches-failed",
       failures_by_arm(run, evidence.samples)[0] == 0 ? Forbids::win : Forbids::nothing,
       fmt::format("In {}, an untimed launch of '{}' failed: {}. A side that fails more often "
                   "than the first cannot be better or the same.",
                   cell_name(run, evidence.index), run.arms[arm].name, inspections[arm].failure)}};
}

/// An error message that `arm` printed in a counted launch, and `other` never did.
std::optional<std::string> own_complaint(const CellSamples& samples, size_t arm, size_t other) {
  Strings own;
  Strings others;
  samples.for_each_pair([&](const Pair& pair) {
    for (const std::string& line : pair.launches[other].complaints) {
      add_unique(others, line);
    }
    for (const std::string& line :
         pair.kind == PairKind::warm_up ? Strings{} : pair.launches[arm].complaints) {
      add_unique(own, line);
    }
  });
  std::erase_if(own, [&](const std::string& line) { return contains(others, line); });
  return own.empty() ? std::nullopt : std::optional(own[0]);
}

std::optional<std::string> common_complaint(const CellSamples& samples) {
  if (samples.launches.empty()) {
    return std::nullopt;
  }
  const std::vector<Launch>& launches = samples.launches[0].launches;
  for (const std::string& line : launches[0].complaints) {
    if (std::ranges::all_of(launches,
                            [&](const Launch& one) { return contains(one.complaints, line); })) {
      return line;
    }
  }
  return std::nullopt;
}

Doubts check_complaints(const Evidence& evidence, size_t arm) {
  const Run& run = evidence.run;
  Doubts doubts;
  if (const auto line = common_complaint(evidence.samples)) {
    doubts.push_back(
        {"error-in-all-arms", Forbids::nothing,
         fmt::format("Every side exits with 0 but prints '{}'. Check that it does the work.",
                     *line)});
  }
  for (const auto& [one, other] : {std::pair(arm, size_t{0}), std::pair(size_t{0}, arm)}) {
    if (const auto line = own_complaint(evidence.samples, one, other)) {
      doubts.push_back(
          {"error-in-one-arm", one == arm ? Forbids::win : Forbids::loss,
           fmt::format("In {}, '{}' exits with 0 but prints an error that '{}' does not: '{}'. "
                       "It may not have done the work, so it cannot win.",
                       cell_name(run, evidence.index), run.arms[one].name, run.arms[other].name,
                       *line)});
    }
  }
  return doubts;
}

Doubts check_exit_codes(const Evidence& evidence, size_t arm) {
  std::set<int> expected;
  std::set<int> codes;
  evidence.samples.for_each_pair([&](const Pair& pair) {
    expected.insert(pair.launches[0].exit_code);
    codes.insert(pair.launches[arm].exit_code);
  });
  if (codes == expected) {
    return {};
  }
  return {{"exit-code-differs", Forbids::nothing,
           fmt::format("'{}' exits with {}, and '{}' with {}. Check that both do the work.",
                       evidence.run.arms[0].name, fmt::join(expected, " or "),
                       evidence.run.arms[arm].name, fmt::join(codes, " or "))}};
}

Doubts check_work(const Evidence& evidence, size_t arm) {
  const Run& run = evidence.run;
  Doubts doubts;
  evidence.samples.for_each_pair([&](const Pair& pair) {
    const std::string& expected = pair.launches[0].work;
    const std::string& done = pair.launches[arm].work;
    if (done != expected && doubts.empty()) {
      doubts.push_back(
          {"work-differs", Forbids::any,
           fmt::format("In {} the sides did different work: '{}' reports {}, and '{}' reports {}. "
                       "Make them do the same before comparing their speed.",
                       cell_name(run, evidence.index), run.arms[0].name, expected,
                       run.arms[arm].name, done),
           Remedy::mend});
    }
  });
  return doubts;
}

}  // namespace

std::vector<size_t> failures_by_arm(const Run& run, const CellSamples& samples) {
  std::vector<size_t> counts(run.arms.size());
  for (const FailedPair& failure : counted_failures(samples)) {
    for (const size_t arm : failure.arms) {
      ++counts[arm];
    }
  }
  return counts;
}

Doubts check_launches(const Evidence& evidence, size_t arm) {
  Doubts doubts;
  for (const auto check :
       {check_failures, check_untimed_launches, check_exit_codes, check_complaints, check_work}) {
    append(doubts, check(evidence, arm));
  }
  return doubts;
}

Doubts check_output(const Run& run, size_t arm) {
  Strings places;
  for (size_t cell = 0; cell < run.cells.size(); ++cell) {
    const std::vector<Inspection>& inspections = run.cells[cell].inspections;
    if (!inspections.empty() && withholds_wins(inspections[arm].output)) {
      const OutputCheck& check = inspections[arm].output;
      const std::string error = check.error ? fmt::format(": error {:.1e}, limit {:.1e}",
                                                          *check.error, check.limit.value_or(0))
                                            : "";
      places.push_back(fmt::format("{} ({})", cell_name(run, cell),
                                   check.is_by_operation ? check.operation : check.remark + error));
    }
  }
  if (places.empty()) {
    return {};
  }
  return {{"output-differs", Forbids::win,
           fmt::format("The output of '{}' differs from that of '{}' in {}. A wrong result cannot "
                       "be better or the same, however fast it is. If the change is meant to alter "
                       "it, add --set bench.output=any.",
                       run.arms[arm].name, run.arms[0].name, list_some(places, 4)),
           Remedy::mend}};
}

Doubts check_expectations(const Run& run) {
  Doubts doubts;
  for (const CheckRecord& check : run.checks) {
    if (!check.problem.empty()) {
      doubts.push_back({"check-failed", Forbids::any,
                        fmt::format("The check {} is not met: {}. Its output is in the result's "
                                    "logs/checks.log.",
                                    check_name(check), check.problem),
                        Remedy::mend});
    }
  }
  return doubts;
}

}  // namespace ablab
