#pragma once

#include "bench/inspection.hpp"

namespace ablab::ggml {

struct OperationCheck {
  Cell cell;
  size_t arm = 0;
  /// The embedded library that holds check.c for this program.
  std::string library;
  /// Whether both arms may be in memory at once.
  bool fits_twice = true;
  /// Adds the program's own flags and variables to the command of each arm.
  std::function<void(Command&)> adjust = [](Command& /*command*/) {};
};

/// Compares each operation of the arm with the baseline's, as check.h describes. Returns the
/// finding, with a script that reproduces any fault, or nothing if the baseline fails.
std::optional<ArmInspection> check_operations(const InspectionRequest& request,
                                              const OperationCheck& check);

}  // namespace ablab::ggml
