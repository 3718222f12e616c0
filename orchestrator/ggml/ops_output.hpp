#pragma once

#include "record/run.hpp"

// What `test-backend-ops perf` prints.

namespace ablab::ggml {

struct OpCase {
  std::string op;
  /// As the program prints and filters them, such as "type=f32,ne=[4096,1,1,1]".
  std::string variables;
  /// GFLOPS or GB/s.
  std::string unit;
  /// Of one run, in that unit times seconds.
  double work = 0;
};

/// Those that the backend supports, each once.
std::vector<OpCase> parse_op_cases(const std::string& stdout_text);
/// The devices that it names, such as CPU and CUDA0.
Strings parse_op_devices(const std::string& stdout_text);

/// A cell for each case, with its types, its sizes and whatever else tells it from the other cases
/// of its operation.
std::vector<Cell> op_cells(const std::vector<OpCase>& cases);

}  // namespace ablab::ggml
