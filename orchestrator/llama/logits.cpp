#include "llama/logits.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace ablab::llama {
namespace {

constexpr double k_wrong = std::numeric_limits<double>::infinity();

std::string name_of(const LogitsStep& step) {
  return step.is_embedding ? "embeddings" : "logits";
}

LogitsError compare_step(const LogitsStep& expected, const LogitsStep& got) {
  const std::string name = name_of(expected);
  if (expected.values.size() != got.values.size()) {
    return {k_wrong, "another number of " + name};
  }
  double squared_errors = 0;
  double squares = 0;
  bool baseline_is_broken = false;
  for (size_t index = 0; index < expected.values.size(); ++index) {
    const double right = expected.values[index];
    const double own = got.values[index];
    if (!std::isfinite(right)) {
      // Some models rule tokens out with minus infinity.
      baseline_is_broken |= right != -k_wrong || own != right;
    } else if (!std::isfinite(own)) {
      return {k_wrong, "NaN or infinite " + name};
    } else {
      squared_errors += (right - own) * (right - own);
      squares += right * right;
    }
  }
  // A single token's embedding may legitimately be all zeros.
  const bool agree_on_zeros = squared_errors == 0 && contains(expected.values, 0.0F);
  if (baseline_is_broken || (squares == 0 && !agree_on_zeros)) {
    return {std::nullopt, (baseline_is_broken ? "the baseline gives NaN or infinite "
                                              : "the baseline gives only zeros or infinities as ") +
                              name};
  }
  return {squared_errors == 0 ? 0 : squared_errors / squares, name};
}

}  // namespace

Logits read_logits(const fs::path& file) {
  const std::string bytes = try_read_file(file).value_or("");
  Logits steps;
  std::array<uint32_t, 4> header{};
  for (size_t at = 0; at + sizeof(header) <= bytes.size();) {
    std::memcpy(header.data(), &bytes[at], sizeof(header));
    at += sizeof(header);
    const size_t size = header[3] * sizeof(float);
    if (size == 0 || size > bytes.size() - at) {
      break;
    }
    steps.push_back({header[0], header[1], header[2] != 0, std::vector<float>(header[3])});
    std::memcpy(steps.back().values.data(), &bytes[at], size);
    at += size;
  }
  return steps;
}

void drop_unwritten(Logits& steps) {
  if (std::ranges::all_of(steps, [](const LogitsStep& one) {
        return std::ranges::none_of(one.values,
                                    [](float value) { return value != 0 && value != -k_wrong; });
      })) {
    steps.clear();
  }
}

LogitsError compare_logits(const Logits& expected, const Logits& got) {
  LogitsError worst{std::nullopt, "the baseline gives no logits or embeddings"};
  std::string obstacle;
  const auto place = [](const LogitsStep& one) { return std::pair(one.step, one.is_embedding); };
  for (const LogitsStep& step : expected) {
    const auto own = std::ranges::find(got, place(step), place);
    if (own != got.end() && own->draws != step.draws) {
      return {std::nullopt, "the sides' llama-bench do not feed the model the same tokens"};
    }
    const LogitsError error = own != got.end() ? compare_step(step, *own)
                                               : LogitsError{k_wrong, "missing " + name_of(step)};
    obstacle = error.worst ? obstacle : error.remark;
    worst = error.worst > worst.worst ? error : worst;
  }
  // An outright failure of the arm, such as a new NaN, is always reported. Otherwise, a step that
  // could not be compared makes the whole result unknown.
  return obstacle.empty() || worst.worst == k_wrong ? worst : LogitsError{std::nullopt, obstacle};
}

}  // namespace ablab::llama
