#include "analysis/faults.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <set>
#include "analysis/estimate.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

std::vector<size_t> failures_by_arm(const Run& run, const CellSamples& samples) {
  std::vector<size_t> counts(run.arms.size());
  for (const FailedPair& failure : samples.failures) {
    for (const size_t arm : failure.arms) {
      ++counts[arm];
    }
  }
  return counts;
}

Warning describe_failures(const Run& run, size_t cell, const CellSamples& samples) {
  const std::vector<size_t> counts = failures_by_arm(run, samples);
  const std::string& cause = samples.failures.back().cause;
  if (!samples.has_pairs() && std::ranges::min(counts) > 0) {
    return {"cell-failed", fmt::format("{} fails on every side, so it has no figures: {}.",
                                       cell_name(run, cell), cause)};
  }
  size_t tries = samples.failures.size();
  samples.for_each_pair([&](const Pair& /*pair*/) { ++tries; });
  Strings parts;
  for (size_t arm = 0; arm < counts.size(); ++arm) {
    parts.push_back(fmt::format("{} in '{}'", counts[arm], run.arms[arm].name));
  }
  return {
      "launches-failed",
      fmt::format("In {}, launches failed in {} of {}: {}. The last: {}. A side that fails more "
                  "often than the first cannot be better or the same. See logs/launches.log.",
                  cell_name(run, cell), samples.failures.size(), count_of(tries, "pair"),
                  join(parts, ", "), cause)};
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

void warn_of_exit_codes(const Run& run, const CellSamples& samples, Warnings& warnings) {
  std::vector<std::set<int>> codes(run.arms.size());
  samples.for_each_pair([&](const Pair& pair) {
    for (size_t arm = 0; arm < codes.size(); ++arm) {
      codes[arm].insert(pair.launches[arm].exit_code);
    }
  });
  for (size_t arm = 1; arm < codes.size(); ++arm) {
    if (codes[arm] != codes[0]) {
      add_unique(warnings,
                 {"exit-code-differs",
                  fmt::format("'{}' exits with {}, and '{}' with {}. Check that both do the work.",
                              run.arms[0].name, fmt::join(codes[0], " or "), run.arms[arm].name,
                              fmt::join(codes[arm], " or "))});
    }
  }
}

}  // namespace

void withhold(Row& row) {
  row.verdict = Verdict::undecided;
  row.withheld = true;
  row.is_on_margin = false;
  row.more_time_s.reset();
  row.unexcluded_bad_launches.reset();
}

void review_faults(const Run& run, size_t cell, const CellSamples& samples, std::vector<Row>& rows,
                   Warnings& warnings) {
  if (!samples.failures.empty()) {
    warnings.push_back(describe_failures(run, cell, samples));
  }
  warn_of_exit_codes(run, samples, warnings);
  const std::vector<size_t> failures = failures_by_arm(run, samples);
  const auto complains = [&](size_t arm, size_t other) {
    const auto line = own_complaint(samples, arm, other);
    if (line) {
      add_unique(
          warnings,
          {"error-in-one-arm",
           fmt::format("In {}, '{}' exits with 0 but prints an error that '{}' does not: '{}'. "
                       "It may not have done the work, so it cannot win.",
                       cell_name(run, cell), run.arms[arm].name, run.arms[other].name, *line)});
    }
    return line.has_value();
  };
  if (const auto line = common_complaint(samples)) {
    add_unique(
        warnings,
        {"error-in-all-arms",
         fmt::format(
             "Every side exits with 0 but prints '{}'. Check that it does the work{}.", *line,
             run.builds_nothing
                 ? ""
                 : ": launches start in an empty folder, so paths need {experiment} or {source}")});
  }
  for (size_t arm = 1; arm < run.arms.size(); ++arm) {
    const bool is_suspect = complains(arm, 0) || failures[arm] > failures[0];
    const bool baseline_is_suspect = complains(0, arm);
    for (Row& row : rows) {
      row.failures = failures;
      if (row.arm == arm && (is_favourable(row.verdict) ? is_suspect : baseline_is_suspect)) {
        withhold(row);
      }
    }
  }
}

}  // namespace ablab
