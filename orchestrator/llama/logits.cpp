#include "llama/logits.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>

namespace ablab::llama {
namespace {

double normalised_error(const std::vector<float>& expected, const std::vector<float>& got) {
  double squared_errors = 0;
  double squares = 0;
  for (size_t index = 0; index < expected.size(); ++index) {
    // Some models rule tokens out with minus infinity.
    if (!std::isinf(expected[index]) || expected[index] != got[index]) {
      const double error = double{expected[index]} - got[index];
      squared_errors += error * error;
      squares += double{expected[index]} * expected[index];
    }
  }
  const double error = squared_errors == 0 ? 0 : squared_errors / squares;
  return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
}

}  // namespace

Logits read_logits(const fs::path& file) {
  const std::string bytes = try_read_file(file).value_or("");
  Logits steps;
  std::array<uint32_t, 3> header{};
  for (size_t at = 0; at + sizeof(header) <= bytes.size();) {
    std::memcpy(header.data(), &bytes[at], sizeof(header));
    at += sizeof(header);
    const size_t size = header[2] * sizeof(float);
    if (size == 0 || size > bytes.size() - at) {
      break;
    }
    steps.push_back({header[0], header[1], std::vector<float>(header[2])});
    std::memcpy(steps.back().values.data(), &bytes[at], size);
    at += size;
  }
  return steps;
}

std::optional<double> worst_error(const Logits& expected, const Logits& got) {
  const auto shape = [](const LogitsStep& one) {
    return std::tuple(one.step, one.draws, one.values.size());
  };
  if (expected.empty() || !std::ranges::equal(expected, got, {}, shape, shape)) {
    return std::nullopt;
  }
  double worst = 0;
  for (size_t step = 0; step < expected.size(); ++step) {
    worst = std::max(worst, normalised_error(expected[step].values, got[step].values));
  }
  return worst;
}

}  // namespace ablab::llama
