#pragma once

#include "record/inspection.hpp"

namespace ablab::ggml {

/// Merely reordering an fp32 sum can cause this squared error, so a smaller one is never a fault.
constexpr double k_fp32_error = 1e-10;

struct OperationErrors {
  /// A state of `identical` or `close` means that every operation was compared with a tight limit.
  /// With the state `unchecked`, `check.error` still holds the largest error found.
  OutputCheck check;
  /// The start of the line that check.c wrote for the wrong operation, for a script to search for.
  std::string line_start;
};

/// Judges the lines that check.c writes. `test` names the launch.
OperationErrors judge_operations(const std::string& lines, const std::string& test);

}  // namespace ablab::ggml
