// Which differences in an operation's output are rounding, and which are faults.
#include "ggml/operation_errors.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <functional>

#include "base/random.hpp"
#include "ggml/difference.h"
#include "support/test.hpp"

namespace ablab::test {
namespace {

constexpr size_t k_output_columns = 512;
constexpr size_t k_output_rows = 39;

/// Gives the arm's value for the baseline's, from its place and from noise with a spread of 1.
using Alteration = std::function<double(double value, size_t column, size_t row, double noise)>;

double to_bits(double value, unsigned bits) {
  const uint32_t step = 1U << (24 - bits);
  return std::bit_cast<float>((std::bit_cast<uint32_t>(static_cast<float>(value)) + step / 2) &
                              ~(step - 1));
}

/// As check.c writes it.
std::string line_for(const std::string& op, int layer, const Alteration& alter) {
  Random random(static_cast<uint64_t>(layer));
  const auto noise = [&] {
    return 2 * (random.uniform() + random.uniform() + random.uniform() - 1.5);
  };
  std::vector<float> expected;
  std::vector<float> got;
  for (size_t index = 0; index < k_output_columns * k_output_rows; ++index) {
    expected.push_back(static_cast<float>(noise()));
    got.push_back(static_cast<float>(
        alter(expected.back(), index % k_output_columns, index / k_output_columns, noise())));
  }
  const Difference found =
      measure_difference(expected.data(), got.data(), got.size(), k_output_columns);
  return fmt::format(
      "graph=1\tnode={0}\tlayer={0}\tname=out\top={1}\ttypes=q6_K,f32,f32\tshape=512,39,1,1\t"
      "input_shape=512,512,1,1\terror={2}\trow_error={3}\tlean={4}\trow_lean={5}\toutlier={6}\t"
      "fine_outlier={7}\tspike={8}\tone_way={10}\tworst={9}\n",
      layer, op, found.error, found.row_error, found.lean, found.row_lean, found.outlier,
      found.fine_outlier, found.worst[0].error, found.worst[0].index % k_output_columns,
      found.leans_one_way);
}

OutputCheck judge_lines(const std::string& lines, int covered = 100) {
  return ggml::judge_operations(
             fmt::format("{}graph=1\tnodes=100\tcovered={}\tlayer=2\top=ROPE\n", lines, covered),
             "pp39")
      .check;
}

OutputCheck judge_layers(const Alteration& alter) {
  std::string lines;
  for (int layer = 0; layer < 8; ++layer) {
    lines += line_for("MUL_MAT", layer, alter);
  }
  return judge_lines(lines);
}

}  // namespace

TEST_CASE("a loss of precision passes and its cost is told") {
  const OutputCheck reordered =
      judge_layers([](double value, auto, auto, double noise) { return value + 2e-7 * noise; });
  CHECK(reordered.state == Output::close);
  CHECK(reordered.remark.empty());

  const OutputCheck eight_bits =
      judge_layers([](double value, auto, auto, double noise) { return value + 0.008 * noise; });
  CHECK(eight_bits.state == Output::close);
  CHECK(eight_bits.error.value() == Approx(6.4e-5).epsilon(0.05));
  check_mentions(eight_bits.remark, {"MUL_MAT q6_K", "about 7 bits"});

  for (const unsigned bits : {8U, 11U}) {
    CHECK(judge_layers([&](double value, auto, auto, auto) {
            return to_bits(value, bits);
          }).state == Output::close);
  }
  // One activation that is rounded the other way moves a whole row a little.
  CHECK(judge_layers([](double value, auto, size_t row, double noise) {
          return value + (row == 3 ? 1e-3 * noise : 0);
        }).state == Output::close);
}

TEST_CASE("a fault that is smaller than rounding may be is known by its nature") {
  const std::vector<std::pair<std::string, Alteration>> faults{
      {"is 0.1% too large", [](double value, auto, auto, auto) { return value * 1.001; }},
      {"is 0.01% too small", [](double value, auto, auto, auto) { return value * 0.9999; }},
      {"too large",
       [](double value, auto, auto, double noise) { return value * 1.001 + 0.005 * noise; }},
      {"a row that is 0.1% too large",
       [](double value, auto, size_t row, auto) { return value * (row == 38 ? 1.001 : 1); }},
      {"exact in others. At worst, element 77",
       [](double value, size_t column, auto, auto) { return value * (column == 77 ? 1.002 : 1); }},
      {"is wrong in some elements",
       [](double value, size_t column, size_t row, double noise) {
         return value + 0.005 * noise + (column == 1 && row == 1 ? 2.2 : 0);
       }},
      {"is off by", [](double value, auto, auto, double noise) { return value + 0.2 * noise; }},
      {"a NaN", [](double value, size_t column, size_t row, auto) {
         return column + row == 0 ? NAN : value;
       }}};
  for (const auto& [words, alter] : faults) {
    const OutputCheck check = judge_layers(alter);
    CHECK(check.state == Output::differs);
    CHECK(check.operation == "MUL_MAT");
    check_mentions(check.remark, {words, "In pp39", "layer 0", "q6_K 512×512", "512×39"});
  }
}

TEST_CASE("a mask must stay a mask and an index must be exact") {
  const std::vector<float> mask{0, -INFINITY};
  const auto error_for = [&](float masked) {
    return measure_difference(mask.data(), std::vector{0.0F, masked}.data(), 2, 2).error;
  };
  CHECK(error_for(-65504) == 0);
  CHECK(std::isinf(error_for(0)));
  CHECK(std::isinf(error_for(INFINITY)));
  CHECK(judge_lines("op=ARGSORT\ttypes=f32,i32,i32\terror=1e-12\tworst=\n").operation == "ARGSORT");
}

TEST_CASE("a span may magnify its nodes' rounding and attention may lose more at a depth") {
  const std::string span = "op=MUL_MAT+SOFT_MAX\terror=2e-3\tworst=\n";
  CHECK(judge_lines(span).state == Output::differs);
  CHECK(judge_lines("op=MUL_MAT\terror=5e-5\tworst=\n" + span).state == Output::close);
  CHECK(judge_lines("op=FLASH_ATTN_EXT\tkeys=1280\terror=2e-3\tworst=\n").state == Output::differs);
  CHECK(judge_lines("op=FLASH_ATTN_EXT\tkeys=32768\terror=2e-3\tworst=\n").state == Output::close);
}

TEST_CASE("a product may lose what 8-bit activations cost it and an activation function may not") {
  CHECK(judge_lines("op=MUL_MAT\terror=1e-2\tcoarse_error=5e-3\tworst=\n").state == Output::close);
  CHECK(judge_lines("op=MUL_MAT\terror=1e-2\tcoarse_error=5e-5\tworst=\n").state ==
        Output::differs);
  CHECK(judge_lines("op=SWIGLU\terror=5e-5\tworst=\n").state == Output::differs);
}

TEST_CASE("the rounding of one huge activation is no lean") {
  std::vector<float> expected(64, 1);
  std::vector<float> got;
  expected[5] = 1e6;
  for (size_t index = 0; index < expected.size(); ++index) {
    got.push_back(expected[index] * (index % 2 == 1 ? 1.002F : 0.998F));
  }
  const Difference found = measure_difference(expected.data(), got.data(), 64, 64);
  CHECK(found.row_lean == 0);
  CHECK_FALSE(found.leans_one_way);
}

TEST_CASE("a wrong node is named in place of the span that holds it") {
  const Alteration scaled = [](double value, auto, auto, auto) { return value * 1.01; };
  const std::string span = line_for("RMS_NORM+MUL", 0, scaled);
  CHECK(judge_lines(span).operation == "RMS_NORM");
  CHECK(judge_lines(span + line_for("ROPE", 1, scaled) + line_for("MUL", 1, scaled)).operation ==
        "MUL");
}

TEST_CASE("operations that were not all compared tightly are unchecked") {
  CHECK(judge_lines("").state == Output::identical);
  const OutputCheck partly = judge_lines("", 90);
  CHECK(partly.state == Output::unchecked);
  check_mentions(partly.remark, {"ROPE in layer 2", "90%"});
  CHECK(judge_lines("unfinished=stream\n").state == Output::unchecked);
  CHECK(ggml::judge_operations("", "tg1").check.state == Output::unchecked);
  CHECK(judge_lines(line_for("MUL_MAT+ADD", 1, [](double value, auto, auto, double noise) {
          return value + 3e-4 * noise;
        })).state == Output::unchecked);
}

}  // namespace ablab::test
