#pragma once

#include "record/run.hpp"

// What `test-backend-ops perf` prints.

namespace ablab::ggml {

struct OpCase {
  std::string op;
  /// The case's parameters as the program prints them, such as "type=f32,ne=[4096,1,1,1]".
  std::string variables;
  /// GFLOPS or GB/s.
  std::string unit;
  /// The work of one run, in GFLOP or GB.
  double work = 0;
};

/// Returns the cases that the backend supports, without duplicates.
std::vector<OpCase> parse_op_cases(const std::string& stdout_text);
/// Returns the devices that the output names, such as CPU and CUDA0.
Strings parse_op_devices(const std::string& stdout_text);

/// Returns a cell for each case. A cell's parameters always include the types and sizes. Another
/// parameter is included if its value differs between cases of the same operation.
std::vector<Cell> op_cells(const std::vector<OpCase>& cases);

}  // namespace ablab::ggml
