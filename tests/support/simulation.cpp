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

double normal_from(Random& random) {
  const double radius = std::sqrt(-2 * std::log1p(-random.uniform()));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

/// The speed of the other arm over the baseline's, in one link layout.
double true_ratio(const Scenario& scenario, uint64_t seed, size_t cell, size_t layout) {
  Random random = Random(seed).branch(1002).branch(cell).branch(layout);
  const double luck = std::exp(scenario.layout_sd.value_or(0) * normal_from(random));
  return cell < scenario.controls ? 1 : (1 + scenario.effect) * luck;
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
  double normal() { return normal_from(m_random); }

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
  run.measure = {.budget_s = scenario.budget_s,
                 .max_pairs = scenario.max_pairs,
                 .seed = seed,
                 .schedule = scenario.turns_noise ? Schedule::automatic : Schedule::launches};
  for (size_t index = 0; index < scenario.cells; ++index) {
    Cell& cell = run.cells[index];
    cell.has_lockstep = scenario.has_lockstep;
    if (index < scenario.controls) {
      cell.identities[1] = cell.identities[0];
    } else if (scenario.layout_sd) {
      cell.inspections = {{}, {.relinked_files = {"bench"}}};
    }
  }
  Random chance = Random(seed).branch(1001);
  const double offset = chance.uniform() * scenario.resolution;
  NoisyMachine machine(scenario, Random(seed).branch(1000));
  Planner planner(run, {});
  while (const auto step = planner.next_pair()) {
    if (scenario.crashes > 0 && chance.uniform() < 2 * scenario.crashes) {
      planner.add(FailedPair{step->cell, step->kind, scenario.launch_s, {chance.next() % 2}});
      continue;
    }
    std::array<double, 2> logs{};
    for (const size_t arm : step->order) {
      logs.at(arm) = machine.next(step->cell);
    }
    if (is_interleaved(step->kind)) {
      // Both arms meet the same noise, but for a small part of it.
      const double shared = (logs[0] + logs[1]) / 2;
      for (double& log : logs) {
        log = std::lerp(shared, log, scenario.turns_noise.value());
      }
      const double bias = scenario.turns_bias * (step->is_probe ? scenario.probe_factor : 1);
      logs[1] += step->cell >= scenario.controls && step->cell % 2 == 1 ? bias : 0;
    }
    const double spoilt = chance.uniform() < scenario.bad_launches ? 2 : 1;
    Pair pair = make_pair(step->cell, step->kind, scenario.launch_s * std::exp(logs[0]),
                          scenario.launch_s * spoilt * std::exp(logs[1]) /
                              true_ratio(scenario, seed, step->cell, step->layout));
    pair.layout = step->layout;
    pair.is_probe = step->is_probe;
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
  const double spoilt = std::pow(0.5, scenario.bad_launches);
  const double effect = spoilt * (1 + scenario.effect) - 1;
  for (uint64_t seed = 1; seed <= tables; ++seed) {
    const Analysis analysis = simulate_table(scenario, seed);
    bool is_false = analysis.status == Status::invalid;
    bool covered = true;
    for (const Row& row : analysis.rows) {
      if (row.metric != 0 || row.control) {
        continue;
      }
      const auto [low, high] = row.estimate.interval.value_or(Interval{-1, HUGE_VAL});
      const double as_built = spoilt * true_ratio(scenario, seed, row.cell, 0) - 1;
      is_false |= (row.verdict() == Verdict::better && effect <= 0) ||
                  (row.verdict() == Verdict::worse && effect >= 0) ||
                  (row.verdict() == Verdict::same &&
                   std::abs(as_built) > MeasureSpec().margin * (1 + 1e-9));
      covered &= (low <= effect && effect <= high) || (low <= as_built && as_built <= high);
      tally.undecided += row.verdict() == Verdict::undecided ? 1 : 0;
      ++tally.cells;
      tally.better += row.verdict() == Verdict::better ? 1 : 0;
      tally.same += row.verdict() == Verdict::same ? 1 : 0;
      tally.fell_back += row.rejected_turns ? 1 : 0;
      pairs.push_back(static_cast<double>(row.estimate.pairs));
    }
    tally.with_a_false_verdict += is_false ? 1 : 0;
    tally.covered += covered ? 1 : 0;
  }
  tally.median_pairs = median(pairs);
  tally.most_pairs = quantile(pairs, 0.95);
  return tally;
}

}  // namespace ablab::test
