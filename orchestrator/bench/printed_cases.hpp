#pragma once

#include "bench/numbers.hpp"

// Reads the cases of a benchmark that names its own.

namespace ablab {

struct PrintedCase {
  /// What tells cases of one name apart, such as a Go package or a Catch2 test case.
  std::string group;
  std::string name;
  /// Which of the case's figures it is, such as "allocs/op". Empty for the main one.
  std::string quantity;
  PrintedFigure figure;
  /// The unit in which reports give it; empty for the one that is printed.
  std::string unit;
  Better better = Better::lower;
  bool is_side = false;
  /// Why it has no figure, if the harness says that it failed.
  std::string error;
};
using PrintedCases = std::vector<PrintedCase>;

/// In the order printed. Without `metrics`, they are those of the known harness whose output this
/// is, and none if it is no such output. Throws BadOutput if a figure cannot be read.
PrintedCases read_cases(const ProcessResult& finished, const std::vector<Metric>& metrics,
                        ItemNames& names);

/// Whether its regex has a group named `case`.
bool names_cases(const Metric& metric);

}  // namespace ablab
