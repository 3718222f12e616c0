#include "llama/model_output.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ggml/operation_errors.hpp"

namespace ablab::llama {
namespace {

/// An error below this always counts as rounding, with no need for a calibration run.
constexpr double k_always_rounding = 1e-4;
/// If all operations match, accept errors in the logits up to this size. Quantised activations can
/// amplify a tiny rounding difference this far.
constexpr double k_gross_error = 0.02;
/// The logits' error may be this many times the worst operation's error, because errors add up and
/// grow over hundreds of operations.
constexpr double k_model_gain = 2000;

}  // namespace

OutputCheck judge_output(const OutputEvidence& evidence) {
  const double error = evidence.logits.worst.value();
  OutputCheck operations = evidence.operations.value_or(OutputCheck{});
  if (operations.state == Output::differs || (error == 0 && operations.error > 0)) {
    return operations;
  }
  double limit = std::max(operations.state == Output::close ? k_gross_error : k_always_rounding,
                          k_model_gain * operations.error.value_or(0));
  if (error > limit && std::isfinite(error)) {
    const double calibrated = evidence.calibrate(error);
    limit = std::max({limit, calibrated, calibrated > k_always_rounding ? k_gross_error : 0});
  }
  OutputCheck check = judge_error(error, limit);
  check.remark = fmt::format("{} in {}", evidence.logits.remark, evidence.test);
  const bool has_gap = operations.state == Output::unchecked && !operations.remark.empty();
  if (check.state == Output::differs) {
    check.remark += has_gap ? "; " + operations.remark : "";
  } else if (operations.state == Output::close) {
    return operations;
  } else if (error > ggml::k_fp32_error) {
    check.state = Output::unchecked;
    check.remark =
        fmt::format("{}. The {} show no gross fault",
                    has_gap ? operations.remark
                            : "the difference lies outside the operations that were compared",
                    evidence.logits.remark);
  }
  return check;
}

bool is_worse(const OutputCheck& a, const OutputCheck& b) {
  const auto rank = [](const OutputCheck& one) {
    return std::tuple(one.state == Output::differs, one.state == Output::unchecked, one.state,
                      one.is_by_operation, one.operation.empty() ? one.error.value_or(1) : 0);
  };
  return rank(a) > rank(b);
}

}  // namespace ablab::llama
