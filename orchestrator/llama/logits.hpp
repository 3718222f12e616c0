#pragma once

#include <vector>

#include "platform/files.hpp"

namespace ablab::llama {

/// What logits.c saved after one prompt or token.
struct LogitsStep {
  uint32_t step = 0;
  /// How many random tokens had been drawn. Arms with the same count were given the same tokens.
  uint32_t draws = 0;
  bool is_embedding = false;
  std::vector<float> values;
};

using Logits = std::vector<LogitsStep>;

Logits read_logits(const fs::path& file);
/// Removes all steps if they hold only zeros and minus infinity, which means that the model never
/// wrote them. An embedding model leaves its logits like that.
void drop_unwritten(Logits& steps);

struct LogitsError {
  /// The largest normalised mean squared error of any step. Infinite if the arm lacks a step or has
  /// a new NaN. Empty if the arm cannot be compared with the baseline.
  std::optional<double> worst;
  /// What was compared, what is wrong with the arm, or why `worst` is empty.
  std::string remark;
};

LogitsError compare_logits(const Logits& expected, const Logits& got);

}  // namespace ablab::llama
