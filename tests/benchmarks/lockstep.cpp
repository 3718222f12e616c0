// Lockstep on the real llama-bench, with known costs.
#include <fmt/format.h>

#include "benchmarks/benchmarks.hpp"
#include "stats/summary.hpp"
#include "support/llama_faults.hpp"

namespace ablab::test {
namespace {

struct KnownChange {
  const char* name;
  std::string bench;
  FaultyArm baseline;
  FaultyArm arm;
};

std::vector<KnownChange> known_changes() {
  const auto on = [](const char* model, const char* test, int threads) {
    return fmt::format("model: synthetic/{}, tests: {}, threads: {}, output: any", model, test,
                       threads);
  };
  const std::string usual = on("135m-q4_0", "tg16", 1);
  const std::string threaded = on("135m-q4_0", "tg16", 2);
  const std::string tiny = on("tiny-q4_0", "tg64", 1);
  return {
      {"a slower ROPE", usual, {"rope 0"}, {"rope 600"}},
      {"every 20th token", usual, {}, {"every 20 8000"}},
      {"one token in 10, at random", usual, {}, {"random 10 4000"}},
      {"a sleep between graphs", threaded, {}, {"sleep 300"}},
      {"a table outgrows L2", tiny, {"chase 256 4000"}, {"chase 768 4000"}},
      {"a table outgrows L3", usual, {"chase 1024 6000"}, {"chase 16384 6000"}},
      {"threads sleep at barriers", threaded, {}, {.env = "OMP_WAIT_POLICY: passive"}},
      {"no reuse of graphs", usual, {}, {.env = "LLAMA_GRAPH_REUSE_DISABLE: 1"}},
      {"flash attention", on("135m-q4_0", "tg16@d128", 2), {.args = "-fa, 0"}, {.args = "-fa, 1"}},
      {"a smaller batch", on("135m-q6_k", "pp16", 2), {.args = "-ub, 16"}, {.args = "-ub, 4"}}};
}

}  // namespace

void benchmark_agreement(const std::string& folder, double seconds) {
  const Sandbox box;
  for (const KnownChange& change : known_changes()) {
    const auto row_under = [&](const std::string& measure) {
      return box
          .run_yaml(faulty_experiment(folder, change.baseline, change.arm, change.bench, measure))
          .rows()
          .at(0);
    };
    const Json own = row_under(fmt::format("budget: {}s", seconds / 3));
    const Json plain =
        row_under(fmt::format("schedule: launches, precision: 0.01%, budget: {}s", seconds));
    const bool agree =
        own["interval"][0] <= plain["interval"][1] && plain["interval"][0] <= own["interval"][1];
    fmt::print("{:28}{:10}{:32}plain: {:32}{}\n", change.name, own["schedule"].get<std::string>(),
               figures(own), figures(plain), agree ? "overlap" : "APART");
  }
}

void benchmark_operations(const std::string& folder, size_t runs) {
  const Sandbox box;
  // The kernel is a little over half of its node, which also has a dispatch and a barrier.
  for (const char* fault : {"rope 18", "rope 0"}) {
    size_t ropes = 0;
    size_t others = 0;
    std::vector<double> shares;
    std::vector<double> deltas;
    std::vector<double> seconds;
    for (size_t run = 1; run <= runs; ++run) {
      const double start_s = now_s();
      // The arms' settings differ in a space, so that neither is taken for a control.
      const Reply reply = box.run_yaml(faulty_experiment(folder, {"rope  0"}, {fault},
                                                         "model: synthetic/135m-q4_0, tests: tg16",
                                                         fmt::format("budget: 8s, seed: {}", run)));
      seconds.push_back(now_s() - start_s);
      bool has_rope = false;
      bool has_other = false;
      shares.push_back(0);
      const Json row = reply.rows().at(0);
      for (const Json& one : row["operations"]) {
        const bool is_rope = one["op"] == "ROPE";
        append(deltas,
               is_rope ? std::vector<double>{one["delta"].get<double>()} : std::vector<double>{});
        shares.back() += is_rope ? one["share"].get<double>() : 0;
        (is_rope ? has_rope : has_other) |= one["verdict"] == "worse" || one["verdict"] == "better";
      }
      ropes += has_rope ? 1 : 0;
      others += has_other ? 1 : 0;
    }
    fmt::print(
        "{}: ROPE has {:.1f}% of the time, reads {:+.1f}% and is named in {} of {} runs, another "
        "in {}; the longest took {:.1f} s\n",
        fault, 100 * median(shares), 100 * median(deltas), ropes, runs, others,
        std::ranges::max(seconds));
  }
}

}  // namespace ablab::test
