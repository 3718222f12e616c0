#include <fmt/format.h>

#include "base/random.hpp"
#include "benchmarks/benchmarks.hpp"
#include "support/bisect_simulation.hpp"

namespace ablab::test {
namespace {

void print_line(const std::string& name, const std::vector<double>& costs, MadeUpHistory history,
                size_t runs) {
  size_t named = 0;
  size_t right = 0;
  size_t complete = 0;
  size_t plain_right = 0;
  std::vector<double> builds;
  std::vector<double> launches;
  for (uint64_t seed = 1; seed <= runs; ++seed) {
    history.costs.clear();
    const std::vector<size_t> commits = Random(seed).permutation(history.commits);
    for (size_t index = 0; index < costs.size(); ++index) {
      history.costs[commits[index] + 1] = costs[index];
    }
    const SimulatedSearch search = simulate_search(history, seed);
    size_t blamed = 0;
    size_t guilty = 0;
    for (const Finding& finding : search.findings) {
      blamed += finding.is_proven() ? 1 : 0;
      guilty += finding.is_proven() && history.costs.contains(finding.to) ? 1 : 0;
    }
    named += blamed > 0 ? 1 : 0;
    right += blamed > 0 && guilty == blamed ? 1 : 0;
    complete += guilty > 0 && guilty == costs.size() ? 1 : 0;
    plain_right += history.costs.contains(simulate_plain_bisection(history, seed)) ? 1 : 0;
    builds.push_back(static_cast<double>(search.builds));
    launches.push_back(static_cast<double>(search.launches));
  }
  fmt::print("{:14}{:>6}{:8}{:12}{:11}{:8}{:10}{:13}\n", name,
             history.turns_noise ? "turns" : fmt::to_string(history.noise), named, right, complete,
             median(builds), median(launches), plain_right);
}

void print_loads(double cost, double noise, double slowdown, size_t runs) {
  size_t right = 0;
  size_t wrong = 0;
  std::vector<double> loads;
  for (uint64_t seed = 1; seed <= runs; ++seed) {
    const MadeUpHistory history = server_history(cost, noise, slowdown, seed);
    const SimulatedSearch search = simulate_search(history, seed);
    for (const Finding& finding : search.findings) {
      (history.costs.contains(finding.to) && cost > 0 ? right : wrong) +=
          finding.is_proven() ? 1 : 0;
    }
    loads.push_back(static_cast<double>(search.launches));
  }
  std::ranges::sort(loads);
  fmt::print("{:6}{:7}{:10}{:7}{:7}{:7}{:7}\n", cost, noise, slowdown, right, wrong, median(loads),
             loads[runs * 95 / 100]);
}

}  // namespace

void benchmark_loads(size_t runs) {
  fmt::print("  loss  noise  slowdown  right  wrong  loads    95%\n");
  for (const double slowdown : {0.0, 0.1, 0.2, 0.3, 0.5}) {
    print_loads(0.3, 0.02, slowdown, runs);
  }
  print_loads(0.3, 0.06, 0, runs);
  print_loads(0.15, 0.02, 0, runs);
  print_loads(0, 0.02, 0.3, runs);
}

void benchmark_bisect(size_t runs) {
  fmt::print("{:14}{:>6}{:>8}{:>12}{:>11}{:>8}{:>10}{:>13}\n", count_of(runs, "run"), "noise",
             "named", "only guilty", "all found", "builds", "launches", "plain right");
  for (const MadeUpHistory& history :
       {MadeUpHistory{}, MadeUpHistory{.noise = 0.1}, MadeUpHistory{.turns_noise = 0.1}}) {
    print_line("one of 10%", {0.1}, history, runs);
    print_line("none", {}, history, runs);
    print_line("two of 5%", {0.05, 0.05}, history, runs);
  }
}

}  // namespace ablab::test
