// No package has test-backend-ops, so this imitates its loop and its output around a known effect.
#include <fmt/format.h>

#include "platform/machine.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// Its monotonic clock advances by a nanosecond for each step of work, so the figures are exact.
constexpr const char* k_ops_library = R"(
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
static int64_t g_steps;
int clock_gettime(clockid_t clock, struct timespec* time) {
  if (clock != CLOCK_MONOTONIC) return syscall(SYS_clock_gettime, clock, time);
  *time = (struct timespec){g_steps / 1000000000, g_steps % 1000000000};
  return 0;
}
int64_t ggml_time_us(void) { return g_steps / 1000; }
void ggml_graph_add_node(long* graph, void* tensor) { ++*graph; }
int ggml_backend_graph_compute(void* backend, long* graph) {
  // As CUDA does, it records a graph on its second use.
  static int uses;
  const int records = backend && *graph > 1 && ++uses == 2;
  const long steps = *graph * 300000 * (records ? 2 : 1);
  uint64_t value = 1;
  for (long count = backend ? 0 : steps; count > 0; --count) value = value * value + 12345;
  g_steps += steps;
  return value == 7;
}
)";

constexpr const char* k_ops_program = R"(
#define _GNU_SOURCE
#include <regex.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>
int64_t ggml_time_us(void);
void ggml_graph_add_node(long*, void*);
int ggml_backend_graph_compute(void*, long*);
static const char* const k_cases[][3] = {
    {"MUL_MAT", "type_a=q4_0,type_b=f32,m=4096,n=1,bs=[1,1]", "125.00 MFLOP"},
    {"MUL_MAT", "type_a=q8_0,type_b=f32,m=4096,n=1,bs=[1,1]", "125.00 MFLOP"},
    {"MUL_MAT", "type_a=q8_0,type_b=f32,m=4096,n=1,bs=[1,1]", "125.00 MFLOP"},
    {"ADD", "type=f32,ne=[4096,1,1,1]", "131072 kB"}};
int main(int count, char** words) {
  fputs("ggml_vulkan: 0 = Xe (Mesa) | uma: 1\nggml_vulkan: 1 = RTX (NVIDIA) | uma: 0\n", stderr);
  puts("Backend 1/3: Vulkan0\nBackend 2/3: Vulkan1\nBackend 3/3: CPU");
  regex_t filter;
  if (count < 8 || regcomp(&filter, words[7], REG_EXTENDED) != 0) return 0;
  void* gpu = strcmp(words[3], "CPU") != 0 ? words : NULL;
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof(cpus), &cpus);
  if (get_nprocs() > CPU_COUNT(&cpus)) return puts("too many threads");
  for (int index = 0; index < 4; ++index) {
    const char* const* one = k_cases[index];
    if (strcmp(one[0], words[5]) != 0 || regexec(&filter, one[1], 0, NULL, 0) != 0) continue;
    long graph = 1;
    ggml_backend_graph_compute(gpu, &graph);
    for (int run = 1; run < 64; ++run) ggml_graph_add_node(&graph, NULL);
    for (int64_t total = 0; total < 1000000;) {
      const int64_t start = ggml_time_us();
      ggml_backend_graph_compute(gpu, &graph);
      total += ggml_time_us() - start;
    }
    printf("  %s(%s):     64 runs -  1.00 us/run - %s/run - \033[1;34m1.00\033[0m\n", one[0], one[1], one[2]);
  }
}
)";

}  // namespace

TEST_CASE("each case of test-backend-ops is a row with its own figures") {
  const Sandbox box;
  box.write("upstream/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(ops C)
option(GGML_VULKAN "")
add_library(ggml-base SHARED ggml.c)
add_executable(test-backend-ops main.c)
target_link_libraries(test-backend-ops ggml-base)
)");
  box.write("upstream/ggml.c", k_ops_library);
  box.write("upstream/main.c", k_ops_program);
  box.commit("Start");
  box.edit("upstream/ggml.c", "300000", "900000");
  box.commit("Work three times as hard");
  const std::string yaml = R"(
upstream: {url: upstream}
change: {revert: HEAD}
bench: {kind: test-backend-ops, ops: [mul_mat, ADD]}
measure: {max_pairs: 6, layouts: 1, schedule: launches}
)";
  const std::vector<Json> rows = box.run_yaml(yaml).rows();
  REQUIRE(rows.size() == 3);
  CHECK(rows[1]["test"] == "MUL_MAT");
  CHECK(rows[1]["params"] == Json{{"type_a", "q8_0"}, {"m", 4096}, {"n", 1}, {"unit", "GFLOPS"}});
  CHECK(rows[2]["params"] == Json{{"type", "f32"}, {"ne", "[4096,1,1,1]"}, {"unit", "GB/s"}});
  for (const Json& row : rows) {
    CHECK(row["verdict"] == "worse");
    // A run does 0.125 GFLOP or moves 0.125 GB, in 0.3 ms without the change.
    CHECK(row["baseline"].get<double>() == Approx(0.125 / 0.0003));
    CHECK(row["delta"].get<double>() == Approx(-2.0 / 3));
  }
  check_mentions(box.read(box.last_result() + "/report.md"),
                 {"| Operation | m | n | ne | type | type_a |"});

  const Reply on_gpu =
      box.run_yaml(yaml, {"--set", "bench.backend=vulkan", "--set", "bench.ops=ADD", "--set",
                          fmt::format("measure.cpus=[{}]", CpuPool({}).all().at(0))});
  INFO(on_gpu.err);
  CHECK(on_gpu.json()["arms"][0]["device"] == "Vulkan1");
  CHECK(on_gpu.rows().at(0)["baseline"].get<double>() == Approx(0.125 / 0.0003));

  const Reply nothing = box.run_yaml(yaml, {"--set", "bench.filter=q5_K"});
  CHECK(nothing.code == 2);
  check_mentions(nothing.err, {"no case of MUL_MAT that matches 'q5_K'"});
  const Reply absent = box.run_yaml(yaml, {"--set", "bench.backend=cuda"});
  CHECK(absent.code == 3);
  check_mentions(absent.err, {"no option GGML_CUDA"});
}

}  // namespace ablab::test
