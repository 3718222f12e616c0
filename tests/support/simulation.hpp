#pragma once

#include "base/random.hpp"
#include "record/analysis.hpp"

// Drives the real planner and judge with made-up launches whose true effect is known.

namespace ablab::test {

enum class Noise {
  gaussian,
  /// Student's t with 3 degrees of freedom.
  heavy_tails,
  /// Gaussian, on a machine that gets 1% slower with every launch, and recovers every 400.
  drift,
  /// The launches of tests/data/noise-1-thread.csv in their order, from a random start.
  replay,
};

struct Scenario {
  Noise noise = Noise::gaussian;
  /// Of one pair's log ratio. A replay has its own.
  double sd = 0.01;
  /// The true change in speed.
  double effect = 0;
  size_t cells = 16;
  size_t max_pairs = 192;
  /// If set, the schedule is `auto`, and turns have this fraction of the noise.
  std::optional<double> turns_noise;
  /// The baseline's time for a launch.
  double launch_s = 1;
  /// The share of the other arm's launches that take twice as long.
  double bad_launches = 0;
  /// If above 0, speeds are printed rounded to this share of the baseline's, from a random offset.
  double resolution = 0;
  /// The noisiest cell's sd over the quietest one's. The others lie between, at equal ratios.
  double sd_range = 1;
  /// If above 1, the last cell alone has this many times the sd.
  double outlier_sd = 1;
  /// If set, the arms can be linked again, and each layout's luck has this sd in the log ratio.
  std::optional<double> layout_sd;
  /// In every second cell, pausing makes the other arm take this much longer.
  double turns_bias = 0;
  /// Probes have this many times as much.
  double probe_factor = 1;
  /// Whether the arms alternate in lockstep, and not by turns.
  bool has_lockstep = false;
  /// The share of either arm's launches that crash.
  double crashes = 0;
  /// How many of the cells are controls.
  size_t controls = 0;
  double budget_s = 1e12;
};

/// Recorded noise, controls, lucky layouts, turns that lie in every second cell, and rare crashes.
inline Scenario all_hazards(double effect) {
  return {.noise = Noise::replay,
          .effect = effect,
          .max_pairs = 96,
          .turns_noise = 0.1,
          .layout_sd = 0.02,
          .turns_bias = 0.3,
          .crashes = 0.001,
          .controls = 4};
}

/// Recorded noise, and in every second cell a cost for each pause that only one arm pays.
inline Scenario pausing_costs(double bias, bool has_lockstep) {
  return {.noise = Noise::replay,
          .turns_noise = 0.1,
          .turns_bias = bias,
          .probe_factor = 4,
          .has_lockstep = has_lockstep};
}

struct Tally {
  size_t tables = 0;
  /// Tables with a `better` or `worse` that the true effect is not, with a `same` although the
  /// builds differ by more than the margin, or with a control that moved.
  size_t with_a_false_verdict = 0;
  /// Tables in which every interval covers the true effect, as built or across layouts.
  size_t covered = 0;
  size_t cells = 0;
  size_t better = 0;
  size_t same = 0;
  size_t undecided = 0;
  size_t fell_back = 0;
  double median_pairs = 0;
  /// The count that 19 cells in 20 stay within.
  double most_pairs = 0;
};

/// The log of the factor by which a recorded launch was slow. Both numbers wrap round.
double replayed_noise(size_t test, uint64_t launch);

Tally simulate(const Scenario& scenario, size_t tables);

}  // namespace ablab::test
