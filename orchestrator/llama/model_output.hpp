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
  /// Returns the largest error in the logits that rounding can explain. It may stop looking once
  /// that limit reaches `error`.
  std::function<double(double error)> calibrate;
};

/// A model amplifies rounding, so its logits show only gross faults. They can catch a fault that
/// the comparison of operations misses, but logits within a loose limit do not prove the output
/// right.
OutputCheck judge_output(const OutputEvidence& evidence);

/// Whether `a` is stronger evidence against the arm than `b`.
bool is_worse(const OutputCheck& a, const OutputCheck& b);

}  // namespace ablab::llama
