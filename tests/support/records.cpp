#include "support/records.hpp"

namespace ablab::test {

Run make_run(const Strings& tiers, size_t arms) {
  Run run;
  run.id = "20260101-000000-example";
  run.name = "example";
  run.version = "0.1.0";
  run.status = Status::complete;
  run.machine = {"Example CPU", "x86_64", "6.1", 8, uint64_t{1} << 34U, uint64_t{1} << 33U};
  run.arms = {{.name = "without", .compiler = "GNU 12.2.0"},
              {.name = "with", .compiler = "GNU 12.2.0"}};
  run.models = {{"synthetic/tiny-q4_0", true}};
  run.metrics = {{"t/s", "t/s", Better::higher}, {"peak_memory", "MiB", Better::lower, true}};
  for (const std::string& tier : tiers) {
    run.tiers.push_back({tier, {}, {}});
    run.cells.push_back({tier, run.models[0].name, "pp512", 1, {{"a", ""}, {"b", ""}}});
  }
  while (run.arms.size() < arms) {
    const std::string name = "side " + std::to_string(run.arms.size());
    run.arms.push_back({.name = name});
    for (Cell& cell : run.cells) {
      cell.identities.push_back({name, ""});
    }
  }
  return run;
}

Pair make_pair(size_t cell, PairKind kind, double baseline_s, double arm_s) {
  return make_pair(cell, kind, std::vector{baseline_s, arm_s});
}

Pair make_pair(size_t cell, PairKind kind, const std::vector<double>& times_s) {
  Pair pair{.cell = cell, .kind = kind, .wall_s = sum(times_s), .cpus = 1};
  for (const double seconds : times_s) {
    pair.launches.push_back({.values = {1 / seconds, 100},
                             .repetitions_s = {seconds},
                             .wall_s = seconds,
                             .cpu_s = seconds});
  }
  return pair;
}

CellSamples steady_samples(size_t cell, size_t count, double delta, double wobble) {
  CellSamples samples;
  samples.add(make_pair(cell, PairKind::warm_up, 1, 1 / (1 + delta)));
  for (size_t index = 0; index < count; ++index) {
    const double factor = index % 2 == 0 ? 1 + wobble : 1 / (1 + wobble);
    samples.add(make_pair(cell, PairKind::launches, 1, 1 / ((1 + delta) * factor)));
  }
  return samples;
}

}  // namespace ablab::test
