#pragma once

#include "bench/inspection.hpp"
#include "llama/logits.hpp"

namespace ablab::llama {

/// The evidence on an arm's output in one test: its logits and, if needed, its operations.
struct OutputEvidence {
  LogitsError logits;
  std::string test;
  /// Empty if the operations were not compared.
  std::optional<OutputCheck> operations;
  /// Returns a limit on the error in the logits that rounding can cause. It may stop measuring as
  /// soon as the limit reaches `error`, the error that is being judged.
  std::function<double(double error)> calibrate;
};

/// Decides whether the arm's output matches the baseline's. A large error in the logits proves a
/// fault. A small error may hide one, so the operations must match too.
OutputCheck judge_output(const OutputEvidence& evidence);

/// Whether `a` is stronger evidence against the arm than `b`.
bool is_worse(const OutputCheck& a, const OutputCheck& b);

}  // namespace ablab::llama
