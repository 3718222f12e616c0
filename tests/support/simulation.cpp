#include "support/simulation.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "analysis/analyse.hpp"
#include "planner/planner.hpp"
#include "platform/files.hpp"
#include "stats/summary.hpp"
#include "support/records.hpp"

namespace ablab::test {
namespace {

/// The log of each recorded launch's time, less the mean, for each of the file's tests.
const std::vector<std::vector<double>>& recorded_noise() {
  static const auto k_series = [] {
    std::map<std::string, std::vector<double>> by_test;
    for (const std::string& line :
         split(read_file(ABLAB_SOURCE_DIR "/tests/data/noise-1-thread.csv"), '\n')) {
      const Strings fields = split(line, ',');
      if (fields.at(0) != "start_s") {
        std::vector<double> times;
        std::transform(fields.begin() + 2, fields.end(), std::back_inserter(times),
                       [](const std::string& field) { return std::stod(field); });
        by_test[fields.at(1)].push_back(std::log(sum(times)));
      }
    }
    std::vector<std::vector<double>> series;
    for (auto& [test, logs] : by_test) {
      const double mean = summarise(logs).mean;
      std::ranges::for_each(logs, [&](double& value) { value -= mean; });
      series.push_back(logs);
    }
    return series;
  }();
  return k_series;
}

class NoisyMachine {
public:
  NoisyMachine(const Scenario& scenario, Random random)
      : m_scenario(scenario), m_random(random), m_launches(m_random.next() % 100000) {}

  /// The log of the factor by which the next launch is slowed.
  double next(size_t cell) {
    const auto last = static_cast<double>(std::max<size_t>(m_scenario.cells, 2) - 1);
    const double sd = m_scenario.sd / std::numbers::sqrt2 *
                      std::pow(m_scenario.sd_range, static_cast<double>(cell) / last - 0.5) *
                      (cell + 1 == m_scenario.cells ? m_scenario.outlier_sd : 1);
    ++m_launches;
    switch (m_scenario.noise) {
      case Noise::gaussian:
        return sd * normal();
      case Noise::heavy_tails:
        return sd * normal() / std::hypot(normal(), normal(), normal());
      case Noise::drift:
        return sd * normal() + 0.01 * static_cast<double>(m_launches % 400);
      case Noise::replay:
        break;
    }
    return replayed_noise(cell, m_launches);
  }

private:
  double normal() {
    const double radius = std::sqrt(-2 * std::log1p(-m_random.uniform()));
    return radius * std::cos(2 * std::numbers::pi * m_random.uniform());
  }

  const Scenario& m_scenario;
  Random m_random;
  uint64_t m_launches;
};

Analysis simulate_table(const Scenario& scenario, uint64_t seed) {
  Strings tiers;
  for (size_t cell = 0; cell < scenario.cells; ++cell) {
    tiers.push_back(std::to_string(cell));
  }
  Run run = make_run(tiers);
  run.measure = {.budget_s = 1e12,
                 .max_pairs = scenario.max_pairs,
                 .seed = seed,
                 .schedule = scenario.turns_noise ? Schedule::automatic : Schedule::launches};
  run.rules = k_current_rules;
  Random chance = Random(seed).branch(1001);
  const double offset = chance.uniform() * scenario.resolution;
  NoisyMachine machine(scenario, Random(seed).branch(1000));
  Planner planner(run, {});
  while (const auto step = planner.next_pair()) {
    std::array<double, 2> logs{};
    for (const size_t arm : step->order) {
      logs.at(arm) = machine.next(step->cell);
    }
    if (step->kind == PairKind::turns) {
      // Both arms meet the same noise, but for a small part of it.
      const double shared = (logs[0] + logs[1]) / 2;
      for (double& log : logs) {
        log = std::lerp(shared, log, scenario.turns_noise.value());
      }
    }
    const double spoilt = chance.uniform() < scenario.bad_launches ? 2 : 1;
    Pair pair = make_pair(step->cell, step->kind, scenario.launch_s * std::exp(logs[0]),
                          scenario.launch_s * spoilt * std::exp(logs[1]) / (1 + scenario.effect));
    for (Launch& launch : pair.launches) {
      if (const double unit = scenario.resolution / scenario.launch_s; unit > 0) {
        launch.values[0] = std::round(launch.values[0] * (1 + offset) / unit) * unit;
        launch.notations = {{unit}};
      }
    }
    planner.add(pair);
  }
  return analyse(run, planner.samples());
}

}  // namespace

double replayed_noise(size_t test, uint64_t launch) {
  const std::vector<double>& series = recorded_noise()[test % recorded_noise().size()];
  return series[launch % series.size()];
}

Tally simulate(const Scenario& scenario, size_t tables) {
  Tally tally{.tables = tables};
  std::vector<double> pairs;
  for (uint64_t seed = 1; seed <= tables; ++seed) {
    bool changed = false;
    bool covered = true;
    for (const Row& row : simulate_table(scenario, seed).rows) {
      if (row.metric != 0) {
        continue;
      }
      const auto [low, high] = row.estimate.interval.value();
      changed |= row.verdict == Verdict::better || row.verdict == Verdict::worse;
      covered &= low <= scenario.effect && scenario.effect <= high;
      ++tally.cells;
      tally.better += row.verdict == Verdict::better ? 1 : 0;
      tally.same += row.verdict == Verdict::same ? 1 : 0;
      tally.fell_back += row.rejected_turns ? 1 : 0;
      pairs.push_back(static_cast<double>(row.estimate.pairs));
    }
    tally.with_a_change += changed ? 1 : 0;
    tally.covered += covered ? 1 : 0;
  }
  tally.median_pairs = median(pairs);
  tally.most_pairs = quantile(pairs, 0.95);
  return tally;
}

}  // namespace ablab::test
