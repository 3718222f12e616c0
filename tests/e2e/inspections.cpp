// Whether the output is right, whether the changed code ran, and where the time went.

#include <fmt/format.h>

#include "support/c_project.hpp"
#include "support/releases.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

constexpr const char* k_threaded_source = R"(
#include <pthread.h>
#include <time.h>
#include <unistd.h>
static const volatile long k_table[] = {12000000};
KEEP uint64_t spin(long count) {
  uint64_t value = 1;
  while (count--) value = value * value + 12345;
  return value;
}
KEEP uint64_t hot(void) {
  uint64_t value = 1;
  for (long count = 0; count < 24000000; ++count) value = value * value + 54321;
  return value;
}
KEEP int cold(void) { return 111; }
KEEP void* work(void* sum) { *(uint64_t*)sum = hot(); return NULL; }
KEEP uint64_t caller(void) { return spin(k_table[0] + 0) + 1; }
int main(void) {
  uint64_t sum = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, work, &sum);
  pthread_join(thread, NULL);
  printf("process %d took %ld ms\nmean %.9f, checksum %d\n", getpid(), clock() / 10000, 0.5, caller() + sum == 7);
}
)";
constexpr const char* k_threads = "target_link_libraries(bench pthread)\n";
constexpr const char* k_few_pairs = "measure: {max_pairs: 3}\n";

Reply measure_demo(const std::string& from, const std::string& to, const Strings& more = {}) {
  const Sandbox box;
  box.use_demo();
  box.edit("upstream/kernel.c", from, to);
  box.commit("Change");
  return box.run_yaml(R"(
upstream: {url: upstream}
change: {revert: HEAD}
bench: {model: synthetic/tiny-q4_0, tests: tg2, threads: 1}
measure: {max_pairs: 12, schedule: launches, budget: 20s}
tiers: )" + demo_tiers().best,
                      more);
}

}  // namespace

TEST_CASE("a changed function on a worker thread is found and explains the loss", "[alone]") {
  const CProject project(k_threaded_source, k_threads);
  const Reply reply =
      project.measure({{"24000000", "96000000"}}, "measure: {max_pairs: 12, schedule: launches}");
  const Json row = reply.rows().at(0);
  CHECK(row["verdict"] == "worse");
  CHECK(row["output"] == "identical");
  CHECK(row["changed_share"] > 0.7);
  const Json cause = reply.json()["profiles"].at(0)["functions"].at(0);
  CHECK(cause["name"] == "hot");
  CHECK(cause["changed"] == true);
  CHECK(cause["part"] > 0.7);

  const std::string folder = project.last_result();
  check_mentions(project.read(folder + "/report.md"), {"**Cause:** hot, which changed, went from"});
  check_mentions(project.read(folder + "/profiles/1-default-bench.with.folded"),
                 {"work;hot ", "main;caller;spin "});
  check_mentions(project.read(folder + "/profiles/1-default-bench.with.diff"),
                 {"a/hot", "\n-", "\n+"});
  check_mentions(project.run_program({"sh", folder + "/rerun/1-default-bench.with.sh", "nice"}).out,
                 {"checksum 0"});
  CHECK(project.ablab({"audit", "--docs", folder}).code == 0);
}

TEST_CASE("a change that never runs is the report's first sentence and is said before measuring",
          "[alone]") {
  // The start of a process cannot be sampled, and must be a small part of a launch.
  const CProject project(replace_pattern(k_threaded_source, "24000000", "240000000"), k_threads);
  const Reply reply =
      project.measure({{"111", "222"}}, k_few_pairs, {"--fail-on=changed-code-not-run"});
  CHECK(reply.code == 4);
  CHECK(reply.rows().at(0)["changed_share"] == 0.0);
  CHECK_FALSE(search(reply.err, "(?s)no measurable time.* runs cold.*measuring 1 cell").empty());
  CHECK(reply.json()["summary"].get<std::string>().starts_with("The changed code takes no"));
  CHECK(project.ablab({"report", project.last_result()})
            .out.starts_with("Change: the changed code did not run"));
}

TEST_CASE("what the profiler cannot see is never said not to have run") {
  const CProject project(k_threaded_source, k_threads);
  const auto share_for = [&](Options change) {
    change["111"] = "222";
    const Reply reply = project.measure(change, k_few_pairs);
    CHECK(reply.warning("changed-code-not-run").empty());
    return reply.rows().at(0)["changed_share"];
  };
  CHECK(share_for({{"12000000", "13000000"}}).is_null());
  CHECK(share_for({{"0.5,", "0.75,"}}).is_null());
  CHECK(share_for({{"[0] + 0", "[0] + 1000"}}).is_number());
}

TEST_CASE("a tail call hides no change and the profiler lets a thread sleep") {
  const CProject project(R"(
#include <poll.h>
#include <pthread.h>
#include <string.h>
static char g_bytes[1 << 20];
static volatile int g_is_done;
KEEP void* clear(char* bytes) { return memset(bytes, 1, 1000000); }
KEEP void* watch(void* nothing) {
  while (!g_is_done) while (poll(0, 0, 2) < 0) {}
  return nothing;
}
int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, watch, NULL);
  for (int round = 0; round < 3000; ++round) clear(g_bytes);
  g_is_done = 1;
  pthread_join(thread, NULL);
}
)",
                         k_threads);
  const Reply reply = project.measure({{"1000000", "900000"}}, k_few_pairs);
  CHECK(reply.warning("changed-code-not-run").empty());
  CHECK_FALSE(has_text(project.read(project.last_result() + "/logs/inspections.log"), "timed out"));
}

TEST_CASE("a stripped or static program is not known to have run its change", "[slow]") {
  const CProject project(k_threaded_source, fmt::format("target_link_libraries(bench pthread {})\n",
                                                        GENERATE("-s", "-static")));
  const Reply reply = project.measure({{"111", "222"}}, k_few_pairs);
  CHECK(reply.rows().at(0)["changed_share"].is_null());
  check_mentions(project.read(project.last_result() + "/report.md"),
                 {"whether the changed code ran, as "});
}

TEST_CASE("what is stable in a command's output is compared") {
  const CProject project(k_threaded_source, k_threads);
  const Reply wrong = project.measure({{"sum == 7", "sum != 7"}}, k_few_pairs);
  CHECK(wrong.code == 0);
  CHECK(wrong.rows().at(0)["output"] == "differs");
  check_mentions(wrong.warning("output-differs"), {"checksum 0' became", "checksum 1"});
  CHECK(project.run_yaml(project.read("e.yaml"), {"--set", "bench.output=any"})
            .warning("output-differs")
            .empty());
  CHECK(project.measure({{"0.5,", "0.500000002,"}}, k_few_pairs).rows().at(0)["output"] == "close");
}

TEST_CASE("a kernel that skips work does not win unless that is meant", "[alone][slow]") {
  const Reply skipping = measure_demo("matrix->row_blocks);", "matrix->row_blocks / 8);");
  const Json row = skipping.rows().at(0);
  CHECK(skipping.code == 0);
  CHECK(row["output"] == "differs");
  CHECK(row["delta"] > 1);
  CHECK(row["verdict"] == "undecided");
  check_mentions(skipping.warning("output-differs"), {"cannot be better"});
  const Reply meant = measure_demo("matrix->row_blocks);", "matrix->row_blocks / 8);",
                                   {"--set", "bench.output=any"});
  CHECK(meant.rows().at(0)["verdict"] == "better");
}

TEST_CASE("logits are judged by bench.output and a NaN always differs", "[slow]") {
  const auto output = [](const std::string& factor, const std::string& rule) {
    return measure_demo("output[row] = ", fmt::format("output[row] = {} * ", factor),
                        {"--set", "measure.max_pairs=2", "--set", "bench.output=" + rule})
        .rows()
        .at(0);
  };
  const Json rounded = output("1.001F", "close");
  CHECK(rounded["output"] == "close");
  CHECK(rounded["output_error"].get<double>() == Approx(1e-6).epsilon(0.01));
  CHECK(output("1.001F", "identical")["output"] == "differs");
  CHECK(output("1.1F", "0.02")["output"] == "close");
  CHECK(output("(row == 3 ? __builtin_nanf(\"\") : 1)", "100")["output"] == "differs");
}

TEST_CASE("released llama-benches give their logits and a profile", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const Sandbox box;
  const Reply reply = box.run_yaml(fmt::format(R"(
arms:
  - {{name: new, prebuilt: '{0}'}}
  - {{name: again, prebuilt: '{0}'}}
  - {{name: old, prebuilt: '{1}'}}
  - {{name: small-cache, prebuilt: '{0}', args: -fa 1 -ctk q4_0 -ctv q4_0}}
bench: {{model: synthetic/tiny-q4_0, tests: tg8, threads: 1}}
measure: {{max_pairs: 2}}
)",
                                               folders.back(), folders.front()));
  const std::vector<Json> rows = reply.rows();
  CHECK(rows.at(0)["output"] == "identical");
  CHECK(rows.at(1)["output_error"] < 1e-3);
  CHECK(rows.at(1)["output"] != "unchecked");
  // The releases name their libraries differently.
  CHECK(rows.at(1)["changed_share"] > 0.1);
  CHECK(rows.at(2)["output_error"] > 1e-3);
  CHECK(reply.warning("output-differs").empty());
}

}  // namespace ablab::test
