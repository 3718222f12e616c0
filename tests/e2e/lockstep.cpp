// The real llama-bench in lockstep, with known costs.
#include <fmt/format.h>

#include "stats/summary.hpp"
#include "support/llama_faults.hpp"
#include "support/releases.hpp"
#include "support/sandbox.hpp"

namespace ablab::test {
namespace {

Json operation_of(const Json& row, const std::string& name) {
  const Json& all = row.at("operations");
  const auto found =
      std::find_if(all.begin(), all.end(), [&](const Json& one) { return one["op"] == name; });
  REQUIRE(found != all.end());
  return *found;
}

/// By the median of its pairs, which a stall of the machine does not move.
double added_seconds(const Sandbox& box) {
  std::vector<double> gaps;
  for (const std::string& line : split(box.read(box.last_result() + "/samples.jsonl"), '\n')) {
    if (const Json pair = Json::parse(line); pair.value("kind", "") == "lockstep") {
      gaps.push_back(summarise(pair["launches"][1]["repetitions_s"]).mean -
                     summarise(pair["launches"][0]["repetitions_s"]).mean);
    }
  }
  REQUIRE(gaps.size() >= 4);
  return median(gaps);
}

constexpr const char* k_tiny_bench = "model: synthetic/tiny-q4_0, tests: tg32, threads: 1";

}  // namespace

TEST_CASE("a slower operation is named in old and new releases and in the stored result",
          "[alone]") {
  for (const std::string& folder : releases()) {
    const Sandbox box;
    const Reply reply = box.run_yaml(faulty_experiment(
        folder, {"rope 0"}, {"rope 400"}, k_tiny_bench, "min_pairs: 8, max_pairs: 8, margin: 30%"));
    INFO(reply.err);
    const Json row = reply.rows().at(0);
    CHECK(row["schedule"] == "lockstep");
    CHECK(operation_of(row, "ROPE")["verdict"] == "worse");
    CHECK(operation_of(row, "MUL_MAT")["verdict"] != "worse");
    CHECK(operation_of(row, "MUL_MAT")["types"][0] == "q4_0");
    CHECK(sum(transformed(row["operations"], [](const Json& one) {
            return one["share"].get<double>();
          })) == Approx(1));
    CHECK(box.ablab({"report", "last", "--format=json"}).json() == reply.json());
    check_mentions(box.ablab({"report", "last"}).out, {"Change in time", "ROPE"});
    CHECK_FALSE(has_text(box.read(box.last_result() + "/logs/launches.log"), "paused"));
  }
}

TEST_CASE("a cost that is rare or lies between the graphs counts in full", "[alone][slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  // Each adds 96 ms to 32 tokens.
  const std::string fault = GENERATE("every 16 48000", "random 2 6000", "sleep 2940");
  const Sandbox box;
  const Reply reply = box.run_yaml(faulty_experiment(folders.back(), {}, {fault}, k_tiny_bench,
                                                     "min_pairs: 8, max_pairs: 8, margin: 5%"));
  INFO(fault << reply.err);
  CHECK(reply.rows().at(0)["delta"] < 0);
  CHECK(added_seconds(box) > 0.075);
  CHECK(operation_of(reply.rows()[0], "[between graphs]")["delta"] > 1);
}

TEST_CASE("a fused operation is compared with the nodes that it replaces", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const Sandbox box;
  const Reply reply = box.run_yaml(faulty_experiment(
      folders.back(), {}, {.env = "GGML_CPU_DISABLE_FUSION: 1"}, k_tiny_bench, "max_pairs: 2"));
  // The node before a fusion counts with it.
  const Json norm = operation_of(reply.rows().at(0), "GET_ROWS");
  CHECK(norm["with"] == Json{"RMS_NORM", "MUL"});
  CHECK(norm["pairs"] == 2);
}

TEST_CASE("a llama-bench that a script starts gets whole launches", "[slow]") {
  const Strings folders = releases();
  if (folders.empty()) {
    return;
  }
  const Sandbox box;
  box.write_script("own/bin/llama-bench", R"(timeout 100 "${0%/*}/real" "$@"; exit)");
  fs::copy(folders.back() + "/llama-bench", box.path("own/bin/real"));
  fs::create_symlink(fs::path(folders.back()).parent_path() / "lib", box.path("own/lib"));
  const Reply reply =
      box.run_yaml(faulty_experiment("own/bin", {}, {"sleep 1"}, k_tiny_bench, "max_pairs: 2"));
  INFO(reply.err);
  CHECK(reply.rows().at(0)["schedule"] == "launches");
  CHECK(reply.rows().at(0)["pairs"] == 2);
}

}  // namespace ablab::test
