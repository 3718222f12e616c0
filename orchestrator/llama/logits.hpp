#pragma once

#include <vector>

#include "platform/files.hpp"

namespace ablab::llama {

/// What logits.c saved after one prompt or token.
struct LogitsStep {
  uint32_t step = 0;
  /// How many tokens had been drawn. Arms that agree on it were given the same.
  uint32_t draws = 0;
  bool is_embedding = false;
  std::vector<float> values;
};

using Logits = std::vector<LogitsStep>;

Logits read_logits(const fs::path& file);
/// Removes all steps if none holds a figure other than zero. The model did not write them, as an
/// embedding model does not write its logits.
void drop_unwritten(Logits& steps);

struct LogitsError {
  /// The largest normalised mean squared error of any step. It is infinite if the arm lacks a step
  /// or has a NaN of its own, and nothing if the two cannot be compared.
  std::optional<double> worst;
  /// What is wrong with the arm, or why there is no error.
  std::string remark;
};

LogitsError compare_logits(const Logits& expected, const Logits& got);

}  // namespace ablab::llama
