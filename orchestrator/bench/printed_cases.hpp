#pragma once

#include "bench/numbers.hpp"

// Reads the names and figures of benchmark cases from a program's output.

namespace ablab {

struct PrintedCase {
  /// Distinguishes cases that share a name. It is a Go package or a Catch2 test case, for example.
  std::string group;
  std::string name;
  /// Which of the case's figures it is, such as "allocs/op". Empty for the main one.
  std::string quantity;
  PrintedFigure figure;
  /// The unit for reports; empty to use the unit that the program printed.
  std::string unit;
  Better better = Better::lower;
  bool is_side = false;
  /// Why it has no figure, if the harness says that it failed.
  std::string error;
};
using PrintedCases = std::vector<PrintedCase>;

/// Returns the cases in the order printed. If `metrics` is empty, the output is read as that of a
/// known harness, and other output gives no cases. Throws BadOutput if a figure cannot be read.
PrintedCases read_cases(const ProcessResult& finished, const std::vector<Metric>& metrics,
                        ItemNames& names);

/// Whether the metric's regex has a group named `case`.
bool names_cases(const Metric& metric);

}  // namespace ablab
