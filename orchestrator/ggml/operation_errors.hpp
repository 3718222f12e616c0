#pragma once

#include "record/inspection.hpp"

namespace ablab::ggml {

/// Sums in fp32 agree this closely in any order, so no smaller error is a fault of any nature.
constexpr double k_fp32_error = 1e-10;

struct OperationErrors {
  /// It is `identical` or `close` only if every operation was compared with a tight limit.
  /// Otherwise its error is still the largest that was found.
  OutputCheck check;
  /// How the line of the wrong operation starts.
  std::string line_start;
};

/// Judges the lines that check.c writes. `test` names the launch.
OperationErrors judge_operations(const std::string& lines, const std::string& test);

}  // namespace ablab::ggml
