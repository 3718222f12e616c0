#pragma once

#include "bench/inspection.hpp"
#include "llama/logits.hpp"

namespace ablab::llama {

/// What an arm's logits, and if need be its operations, say of its output in one test.
struct OutputEvidence {
  LogitsError logits;
  std::string test;
  /// Nothing if they were not compared.
  std::optional<OutputCheck> operations;
  /// The largest error of the logits that rounding can explain, as far as this error needs it.
  std::function<double(double error)> calibrate;
};

/// A model amplifies rounding, so its logits show only a gross fault. They catch what the
/// comparison of operations cannot see, and never vouch for it.
OutputCheck judge_output(const OutputEvidence& evidence);

/// The one that says more against the arm.
bool is_worse(const OutputCheck& a, const OutputCheck& b);

}  // namespace ablab::llama
