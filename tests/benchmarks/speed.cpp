// Wall time to a ±1% interval, against whole launches.
#include <fmt/format.h>

#include <cmath>

#include "benchmarks/benchmarks.hpp"
#include "stats/looks.hpp"
#include "stats/summary.hpp"

namespace ablab::test {
namespace {

/// Any interval this narrow lies inside the margin, so a cell stops on precision alone.
constexpr const char* k_stop_on_precision = "measure={margin: 50%, precision: 1%, budget: 5m}";

struct Scatter {
  double sd = 0;
  double pair_s = 0;
};

/// With no warm-up, no minimum and no price for looking more than once.
double plain_projection_s(const Scatter& noise) {
  return noise.pair_s * std::pow(1.96 * noise.sd / 0.01, 2);
}

/// Under the stopping rule that turns have to satisfy, but without waiting for a look.
double like_for_like_projection_s(const Scatter& noise) {
  Summary ratios{6, 0, noise.sd};
  while (ratios.of_mean().half_width(0.045 * look_at(ratios.count, 6).share) > 0.01) {
    ++ratios.count;
  }
  return noise.pair_s * static_cast<double>(ratios.count);
}

Scatter pooled(const std::vector<Scatter>& rounds) {
  Scatter total;
  for (const Scatter& round : rounds) {
    total.sd += round.sd * round.sd / static_cast<double>(rounds.size());
    total.pair_s += round.pair_s / static_cast<double>(rounds.size());
  }
  return {std::sqrt(total.sd), total.pair_s};
}

double report_auto(const Reply& reply) {
  const Json row = reply.rows().at(0);
  const double seconds = stage_seconds(reply.json(), "measure");
  fmt::print("auto: {:.1f} s to ±{:.2f}%, {} {} with sd {:.2f}%, {} whole pairs {}\n", seconds,
             50 * (row.at("interval")[1].get<double>() - row.at("interval")[0].get<double>()),
             row.at("pairs").dump(), row.at("schedule").get<std::string>(),
             100 * row.at("sd").get<double>(),
             (row.at("cross_check").is_null() ? row : row.at("cross_check")).at("pairs").dump(),
             row.at("schedule_reason").is_null() ? "" : row.at("schedule_reason").dump());
  return seconds;
}

void conclude(const std::string& rival, const std::vector<Scatter>& rounds,
              const std::vector<double>& auto_s) {
  const Scatter noise = pooled(rounds);
  const double mean_s = summarise(auto_s).mean;
  fmt::print("auto: mean {:.1f} s, median {:.1f} s\n{}: sd {:.1f}% at {:.2f} s a pair\n", mean_s,
             median(auto_s), rival, 100 * noise.sd, noise.pair_s);
  fmt::print("  projected plainly: {:.0f} s, {:.1f} times auto's mean\n", plain_projection_s(noise),
             plain_projection_s(noise) / mean_s);
  fmt::print("  projected under the same stopping rule: {:.0f} s, {:.1f} times\n",
             like_for_like_projection_s(noise), like_for_like_projection_s(noise) / mean_s);
}

}  // namespace

double stage_seconds(const Json& result, const std::string& prefix) {
  double seconds = 0;
  for (const Json& time : result.at("stage_times")) {
    seconds += time.at("stage").get<std::string>().starts_with(prefix)
                   ? time.at("seconds").get<double>()
                   : 0;
  }
  return seconds;
}

void benchmark_speed(const Strings& words, size_t rounds) {
  Sandbox box;
  // The user's own cache, so that builds are reused.
  box.environment = inherit({"PATH", "HOME", "XDG_CACHE_HOME"});
  const auto run_with = [&](const std::string& measure) {
    Strings all{ABLAB_PROGRAM, "run", "--format", "json", "--workdir", box.path().string()};
    append(all, words);
    append(all, {"--set", measure});
    return box.run_program(all, fs::current_path().string());
  };
  std::vector<Scatter> whole;
  std::vector<double> auto_s;
  for (size_t round = 0; round < rounds; ++round) {
    auto_s.push_back(report_auto(run_with(k_stop_on_precision)));
    const Reply reply = run_with("measure={schedule: launches, min_pairs: 12, max_pairs: 12}");
    whole.push_back({reply.rows().at(0).at("sd"), stage_seconds(reply.json(), "measure") / 13});
  }
  conclude("pinned, interleaved whole launches", whole, auto_s);
}

}  // namespace ablab::test
