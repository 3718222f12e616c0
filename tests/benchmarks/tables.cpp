// Wall time to a verdict, in turn with another ablab, such as an earlier release.
#include <fmt/format.h>

#include "benchmarks/benchmarks.hpp"
#include "judge/judge.hpp"
#include "judge/stopping.hpp"
#include "platform/machine.hpp"
#include "stats/summary.hpp"
#include "store/result.hpp"

namespace ablab::test {

namespace {

/// Replays a result's pairs. All are judged by today's rules, whichever ablab took them.
std::optional<double> seconds_to_precision(const Json& result) {
  const ResultFolder folder(result.at("path").get<std::string>());
  const Run run = folder.load_run();
  std::vector<Pair> pairs;
  for (const CellSamples& cell : folder.load_samples(run)) {
    cell.for_each_pair([&](const Pair& pair) { pairs.push_back(pair); });
  }
  std::ranges::sort(pairs, {}, &Pair::start_s);
  Samples samples(run.cells.size());
  double seconds = stage_seconds(result, "inspect");
  for (const Pair& pair : pairs) {
    samples[pair.cell].add(pair);
    seconds += pair.wall_s;
    if (std::ranges::all_of(Judge(run, samples).judge_table().rows, [&](const Row& row) {
          return row.control || run.metrics[row.metric].side ||
                 (row.estimate.pairs >= run.measure.min_pairs &&
                  is_precise(run.measure, row.estimate));
        })) {
      return seconds;
    }
  }
  return std::nullopt;
}

}  // namespace

void benchmark_loaded(const Strings& programs, Strings words) {
  const int cpu = allowed_cpus().back();
  const Child bursts({.argv = {ABLAB_WORKLOAD, "bursts", "30"}, .cpus = {cpu}}, {});
  append(words, {"--set", fmt::format("measure.cpus={}", cpu)});
  benchmark_table(programs, words);
}

void benchmark_table(const Strings& programs, const Strings& words) {
  Sandbox box;
  // The user's own cache, so that builds are reused.
  box.environment = inherit({"PATH", "HOME", "XDG_CACHE_HOME"});
  for (const std::string& program : programs) {
    Strings all{program, "run", "--format", "json", "--workdir", box.path().string()};
    append(all, words);
    const Reply reply = box.run_program(all, fs::current_path().string());
    fmt::print("{}: inspected in {:.0f} s, measured in {:.0f} s\n", program,
               stage_seconds(reply.json(), "inspect"), stage_seconds(reply.json(), "measure"));
    const std::optional<double> precise_s = seconds_to_precision(reply.json());
    fmt::print("  all changed rows within ±1% or a fifth of their change: {}\n",
               precise_s ? fmt::format("after {:.1f} s", *precise_s) : "never");
    for (const Json& row : reply.rows()) {
      fmt::print("  {:14}{:8}{:34}{:11}{} {}{}\n", row.at("tier").get<std::string>(),
                 row.at("test").get<std::string>(), figures(row),
                 row.at("verdict").get<std::string>(), row.at("pairs").dump(),
                 row.at("schedule").get<std::string>(), row.at("control") ? ", control" : "");
    }
  }
}

void benchmark_command(const Strings& programs, size_t rounds) {
  const Sandbox box;
  const double millions = 0.13 / least_seconds(box, "spin 100") * 100;
  box.write("e.yaml", workload_experiment(fmt::format("spin {}", millions),
                                          fmt::format("spin {}", 1.02 * millions), "budget: 60s"));
  std::map<std::string, std::vector<double>> seconds;
  std::map<std::string, size_t> worse;
  for (size_t round = 0; round < rounds; ++round) {
    for (const std::string& program : programs) {
      const double start_s = now_s();
      const Reply reply = box.run_program({program, "run", "e.yaml", "--format", "json"});
      seconds[program].push_back(now_s() - start_s);
      worse[program] += reply.rows().at(0).at("verdict") == "worse" ? 1 : 0;
    }
  }
  for (const auto& [program, times] : seconds) {
    fmt::print("{}: worse in {} of {}; median {:.1f} s, from {:.1f} to {:.1f} s\n", program,
               worse[program], rounds, median(times), std::ranges::min(times),
               std::ranges::max(times));
  }
}

}  // namespace ablab::test
