#pragma once

#include "bench/launch_traces.hpp"

// Matches benchmark cases between the arms, using the names that each arm printed.

namespace ablab {

/// A case's group, name and quantity, plus an index among the cases that share all three.
using CaseKey = std::tuple<std::string, std::string, std::string, size_t>;
std::vector<CaseKey> keys_of(const PrintedCases& cases);

struct CommonCase {
  CaseKey key;
  /// Unique among the cases, and fit for a report.
  std::string title;
  /// By arm: the case as it was printed, and the index of the program that printed it.
  PrintedCases printed;
  std::vector<size_t> programs;
};

/// The cases that every arm has, in the baseline's order. Other cases get a warning. Throws
/// OperationError if a case fails in some arms only.
std::vector<CommonCase> find_common_cases(const std::vector<std::vector<FirstLaunch>>& arms,
                                          const Strings& arm_names, Warnings& warnings);

}  // namespace ablab
