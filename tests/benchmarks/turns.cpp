// Whether turns tell the truth, on a program whose effects are known.
#include <fmt/format.h>

#include <array>
#include "benchmarks/benchmarks.hpp"

namespace ablab::test {
namespace {

void compare_schedules(const Sandbox& box, const std::string& name, const std::string& baseline,
                       const std::string& arm) {
  fmt::print("{}\n", name);
  for (const char* measure : {"schedule: launches, min_pairs: 12, max_pairs: 12",
                              "schedule: turns, max_pairs: 6", "schedule: auto, budget: 40s"}) {
    const Json row = box.run_yaml(workload_experiment(baseline, arm, measure)).rows().at(0);
    fmt::print("  {:20}{:34}{:11}{} {}, sd {:.1f}% {}\n", split(measure, ',')[0], figures(row),
               row.at("verdict").get<std::string>(), row.at("pairs").dump(),
               row.at("schedule").get<std::string>(), 100 * row.at("sd").get<double>(),
               row.at("schedule_reason").is_null() ? "" : row.at("schedule_reason").dump());
  }
}

}  // namespace

std::string figures(const Json& estimate) {
  if (estimate.at("interval").is_null()) {
    return "no interval";
  }
  return fmt::format("{:+.2f}% [{:+.2f}, {:+.2f}]", 100 * estimate.at("delta").get<double>(),
                     100 * estimate.at("interval")[0].get<double>(),
                     100 * estimate.at("interval")[1].get<double>());
}

double least_seconds(const Sandbox& box, const std::string& steps) {
  Strings words{ABLAB_WORKLOAD};
  append(words, split_words(steps));
  double seconds = k_no_timeout;
  for (int launch = 0; launch < 15; ++launch) {
    seconds = std::min(seconds, run(box.command(words)).wall_s);
  }
  return seconds;
}

std::string workload_experiment(const std::string& baseline, const std::string& arm,
                                const std::string& measure) {
  return fmt::format(R"(
arms: [{{name: a, prebuilt: home, args: {}}}, {{name: b, prebuilt: home, args: {}}}]
bench: {{kind: command, run: ['{}']}}
measure: {{{}}}
)",
                     baseline, arm, ABLAB_WORKLOAD, measure);
}

void benchmark_bias() {
  const Sandbox box;
  for (const double effect : {0, 1, 2, 10, 100}) {
    const Json row =
        box.run_yaml(workload_experiment("spin 1500", fmt::format("spin {}", 15 * (100 + effect)),
                                         "schedule: turns, min_pairs: 24, max_pairs: 24"))
            .rows()
            .at(0);
    fmt::print("{:3}% more work reads {}: bias {:+.2f} points\n", effect, figures(row),
               100 * row.at("delta").get<double>() - effect);
  }
}

void benchmark_sandbox() {
  constexpr size_t k_empty_pairs = 300;
  Sandbox box;
  fs::copy_file(ABLAB_WORKLOAD, box.path("work"));
  box.become_ordinary_user();
  const auto measure = [&](const std::string& yaml, const std::string& flag) {
    return box.run_yaml(replace_all(yaml, ABLAB_WORKLOAD, "./work"), {flag}).json();
  };
  for (int round = 0; round < 3; ++round) {
    for (const std::string flag : {"--no-sandbox", "--sandbox"}) {
      const Json known =
          measure(workload_experiment("spin 1500", "spin 1530",
                                      "schedule: turns, min_pairs: 24, max_pairs: 24"),
                  flag);
      const double start_s = now_s();
      const Json empty = measure(
          workload_experiment(
              "spin 0", "spin 0",
              fmt::format("schedule: launches, min_pairs: {0}, max_pairs: {0}", k_empty_pairs)),
          flag);
      fmt::print("{:13} 2% more work reads {}; an empty launch takes {:.1f} ms, {:.2f} ms timed\n",
                 flag, figures(known.at("rows")[0]),
                 1000 * (now_s() - start_s) / (2 * k_empty_pairs),
                 1000 * empty.at("rows")[0].at("baseline").get<double>());
    }
  }
}

void benchmark_footprints() {
  const Sandbox box;
  const double spin_s = least_seconds(box, "spin 100") / 100;
  const double small_s = least_seconds(box, "chase 512 3000") / 3000;
  const double large_s = least_seconds(box, "chase 2048 3000") / 3000;
  std::vector<std::array<std::string, 3>> cases;
  for (const double percent : {3, 5, 10}) {
    constexpr double k_launch_s = 0.1;
    const double loads = percent / 100 * k_launch_s / (large_s - small_s);
    const std::string rest = fmt::format("{:.0f} spin {:.1f}", loads,
                                         std::max(k_launch_s - loads * small_s, 0.0) / spin_s);
    cases.push_back({fmt::format("2 MB against 512 KB, about {}%", percent), "chase 512 " + rest,
                     "chase 2048 " + rest});
  }
  cases.push_back({"polls the clock for 10% longer", "poll 100", "poll 110"});
  for (const auto& [name, baseline, arm] : cases) {
    fmt::print("{}\n", name);
    for (const char* measure :
         {"schedule: launches, min_pairs: 96, max_pairs: 96", "budget: 20s", "budget: 20s"}) {
      const Json row = box.run_yaml(workload_experiment(baseline, arm, measure)).rows().at(0);
      fmt::print("  {:20}{:34}{:11}{} {}, possible bias {}\n", split(measure, ',')[0], figures(row),
                 row.at("verdict").get<std::string>(), row.at("pairs").dump(),
                 row.at("schedule").get<std::string>(), row.at("possible_bias").dump());
    }
  }
}

void benchmark_traps() {
  const Sandbox box;
  compare_schedules(box, "pointer chase, 8 MB against 4 MB", "chase 4096 3000", "chase 8192 3000");
  compare_schedules(box, "pointer chase, 2 MB against 512 KB", "chase 512 12000",
                    "chase 2048 12000");
  compare_schedules(box, "a long sleep is added", "spin 300", "spin 150 sleep 80 spin 150");
  compare_schedules(box, "a short sleep is added", "spin 500", "spin 250 sleep 6 spin 250");
  compare_schedules(box, "forked workers, 10% more work", "fork spin 400", "fork spin 440");

  // It wakes about as often as the turns change.
  const Child disturbance(
      box.command({"bash", "-c", "for i in {1..4000}; do \"$0\" fork spin 25 sleep 10; done",
                   ABLAB_WORKLOAD}),
      {});
  compare_schedules(box, "twice the work, under periodic load", "spin 250", "spin 500");
}

}  // namespace ablab::test
