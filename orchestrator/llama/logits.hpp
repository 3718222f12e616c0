#pragma once

#include <vector>

#include "platform/files.hpp"

namespace ablab::llama {

/// What logits.c saved after one prompt or token.
struct LogitsStep {
  uint32_t step = 0;
  /// How many tokens had been drawn. Arms that agree on it were given the same.
  uint32_t draws = 0;
  std::vector<float> values;
};

using Logits = std::vector<LogitsStep>;

Logits read_logits(const fs::path& file);

/// The largest normalised mean squared error of any step: infinite for a NaN, and nothing if the
/// launches did not take the same steps.
std::optional<double> worst_error(const Logits& expected, const Logits& got);

}  // namespace ablab::llama
