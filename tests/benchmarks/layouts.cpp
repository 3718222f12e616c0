// How often the luck of a link layout becomes a verdict, on real loops.
#include <fmt/format.h>

#include "benchmarks/benchmarks.hpp"
#include "support/c_project.hpp"

namespace ablab::test {
namespace {

/// Short loops, whose speed depends on whether they cross a boundary of 64 bytes.
const Strings k_loops{"sum += data[i] ^ (sum >> 3);", "sum += data[i] * 3 + (data[i] >> 2);",
                      "sum += data[i] > 99 ? 1 : data[i];",
                      "sum += data[i] + data[(i + 1) & 4095];"};

std::string source_for(const std::string& loop) {
  return fmt::format(R"(
static volatile unsigned char data[4096];
__attribute__((used)) static void padding(void) {{ __asm__(".skip 15"); }}
KEEP unsigned kernel(void) {{
  unsigned sum = 0;
  for (int i = 0; i < 4096; ++i) {}
  return sum;
}}
int main(void) {{
  unsigned sum = 0;
  for (int round = 0; round < 10000; ++round) sum |= kernel();
  printf("%u\n", sum);
}}
)",
                     loop);
}

}  // namespace

void benchmark_layouts(size_t tables) {
  for (const bool has_gain : {false, true}) {
    std::map<std::string, size_t> verdicts;
    size_t moved_as_built = 0;
    for (size_t table = 0; table < (has_gain ? tables / 2 : tables); ++table) {
      const CProject project(source_for(k_loops[table % k_loops.size()]),
                             "target_compile_options(bench PRIVATE -O2 -fno-toplevel-reorder)\n");
      Options change{{".skip 15", fmt::format(".skip {}", 31 + 16 * (table / k_loops.size() % 3))}};
      if (has_gain) {
        change["round < 10000"] = "round < 8000";
      }
      const Json row =
          project.measure(change, fmt::format("measure: {{budget: 10s, seed: {}}}", table))
              .rows()
              .at(0);
      const Json& as_built = row["as_built"].is_null() ? row : row["as_built"];
      ++verdicts[row["verdict"]];
      moved_as_built += row["as_built"].is_null() ? 0 : 1;
      fmt::print("loop {}: {:+6.1f}% as built, {:+6.1f}% reported, {}\n", table % k_loops.size(),
                 100 * as_built["delta"].get<double>(), 100 * row["delta"].get<double>(),
                 row["verdict"].get<std::string>());
    }
    fmt::print("{}: {} moved as built; {}\n", has_gain ? "20% less work" : "moved only",
               moved_as_built, Json(verdicts).dump());
  }
}

}  // namespace ablab::test
