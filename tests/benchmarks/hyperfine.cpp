// `ablab compare` beside hyperfine, which gets the same wall time.
#include <fmt/format.h>

#include <cmath>

#include "benchmarks/benchmarks.hpp"
#include "stats/summary.hpp"

namespace ablab::test {
namespace {

struct Readings {
  std::vector<double> percents;
  std::map<std::string, size_t> verdicts;

  void add(double delta, const std::string& verdict) {
    percents.push_back(100 * delta);
    ++verdicts[verdict];
  }

  void print(const char* tool) const {
    fmt::print("  {}: {:+.1f}% to {:+.1f}%, sd {:.2f} points;", tool, std::ranges::min(percents),
               std::ranges::max(percents), summarise(percents).sd);
    for (const auto& [verdict, count] : verdicts) {
      fmt::print(" {} {}", count, verdict);
    }
    fmt::print("\n");
  }
};

/// hyperfine gives no verdict, so it gets one by ablab's rule, from a 95% interval of its means.
void add_hyperfine(const Sandbox& box, const Strings& lines, long runs, Readings& readings) {
  box.run_program({"hyperfine", "-N", "--warmup=1", fmt::format("--runs={}", runs),
                   "--export-json=h.json", lines[0], lines[1]});
  const Json results = Json::parse(box.read("h.json")).at("results");
  const double baseline_s = results[0]["mean"];
  const double delta = results[1]["mean"].get<double>() / baseline_s - 1;
  const double half_width =
      1.96 * std::hypot(results[0]["stddev"].get<double>(), results[1]["stddev"].get<double>()) /
      baseline_s / std::sqrt(runs);
  const char* unmoved = std::abs(delta) + half_width < 0.01 ? "same" : "undecided";
  const char* moved = delta > 0 ? "worse" : "better";
  readings.add(delta, std::abs(delta) > std::max(half_width, 0.01) ? moved : unmoved);
}

}  // namespace

void benchmark_hyperfine(size_t rounds) {
  constexpr double k_launch_s = 0.06;
  const Sandbox box;
  const double millions = std::round(k_launch_s / least_seconds(box, "spin 100") * 100);
  for (const double factor : {1.0, 1.02}) {
    // The same work in other words, so that ablab cannot know it to be the same.
    const std::string program = shell_words({ABLAB_WORKLOAD});
    const Strings lines{fmt::format("{} spin {:.3f}", program, millions),
                        fmt::format("{} spin {:.4f}", program, factor * millions)};
    Readings ours;
    Readings theirs;
    std::vector<double> seconds;
    for (size_t round = 0; round < rounds; ++round) {
      const double start_s = now_s();
      const Json row = box.ablab({"compare", "--format=json", lines[0], lines[1]}).rows().at(0);
      seconds.push_back(now_s() - start_s);
      ours.add(row.at("delta"), row.at("verdict"));
      add_hyperfine(box, lines,
                    std::lround(seconds.back() / 2 / row.at("baseline").get<double>()) - 1, theirs);
    }
    fmt::print("{:.0f}% more work: median {:.1f} s, at most {:.1f} s\n", 100 * (factor - 1),
               median(seconds), std::ranges::max(seconds));
    ours.print("ablab");
    theirs.print("hyperfine");
  }
}

}  // namespace ablab::test
