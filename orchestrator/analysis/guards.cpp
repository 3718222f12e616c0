#include "analysis/guards.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"

namespace ablab {
namespace {

/// A doubt that this many whole pairs have not lifted is taken as a fault.
constexpr size_t k_pairs_to_lift_doubt = 24;

constexpr double k_max_slowdown = 1.10;
constexpr double k_low_quantile = 0.1;
constexpr double k_max_idle = 0.05;
constexpr double k_min_s = 0.015;

template <typename Read>
std::vector<double> per_pair(Pairs pairs, const Read& read) {
  std::vector<double> values;
  for (const Pair& pair : pairs) {
    values.push_back(read(pair));
  }
  return values;
}

/// A paused program's timers and I/O run on, so turns would hide part of any wait.
std::string waits(const Run& run, Pairs whole) {
  for (size_t arm = 0; arm < run.arms.size(); ++arm) {
    // A stalled virtual CPU also looks like a wait, but not in every launch.
    const auto idle = per_pair(
        whole, [&](const Pair& pair) { return pair.launches[arm].idle - pair.load.steal; });
    if (std::ranges::min(idle) > k_max_idle) {
      return fmt::format("'{}' sleeps or waits for {} of its time", run.arms[arm].name,
                         format_percent(median(idle)));
    }
  }
  return {};
}

/// Catches a wait that is too short for waits(), but long enough to matter. Under turns, stolen
/// time is known and left out, so even a short one shows.
Assessment compare_waits(const Run& run, Pairs turns, size_t arm) {
  const Summary extra = summarise(per_pair(turns, [&](const Pair& pair) {
    // Starting a process idles for a fixed time and pausing it for a fixed share. Neither is a
    // wait.
    const Launch& baseline = pair.launches[0];
    const Launch& other = pair.launches[arm];
    const double by_share = other.idle - baseline.idle;
    const double by_time = other.idle * other.wall_s / baseline.wall_s - baseline.idle;
    return std::clamp(0.0, std::min(by_share, by_time), std::max(by_share, by_time));
  }));
  const double gap = std::abs(extra.mean);
  if (gap <= run.measure.margin / 4 || gap <= extra.of_mean().half_width(0.2)) {
    return {};
  }
  return {gap > extra.of_mean().half_width(0.002) ? Trust::unsound : Trust::doubtful,
          fmt::format("'{}' and '{}' sleep or wait for different shares of their time",
                      run.arms[0].name, run.arms[arm].name)};
}

/// What tells against turns without comparing the schedules.
std::string unfit_for_turns(const Run& run, const CellSamples& samples) {
  if (samples.launches.size() < k_opening_pairs) {
    return {};
  }
  const auto shortest = [](const Pair& pair) {
    return std::ranges::min(pair.launches, {}, &Launch::wall_s).wall_s;
  };
  if (median(per_pair(samples.launches, shortest)) < k_min_s) {
    return "a launch is too short for turns to help";
  }
  for (const Pair& pair : samples.turns) {
    for (const Launch& launch : pair.launches) {
      if (!launch.no_turns.empty()) {
        return launch.no_turns;
      }
    }
  }
  const auto confined = [&](const Pair& pair) {
    return pair.cpus == 1 && samples.launches[0].cpus > 1;
  };
  if (std::ranges::any_of(samples.turns, confined) && !is_single_threaded(run, samples.launches)) {
    return "it uses more CPUs than its turns had";
  }
  return waits(run, samples.launches);
}

/// How much longer an arm's repetitions take under turns than in whole launches.
struct Slowdown {
  /// Noise only ever adds time, so low quantiles show the cost of pausing best.
  double at_best = 1;
  /// One lucky whole launch can move a low quantile, but not this.
  double typical = 1;
  /// The best turns against the worst whole launches.
  double at_least = 1;
};

Slowdown slowdown(const CellSamples& samples, size_t arm) {
  const std::vector<double> turns = repetition_times(samples.turns, arm);
  const std::vector<double> whole = repetition_times(samples.launches, arm);
  const double best_s = quantile(turns, k_low_quantile);
  return {best_s / quantile(whole, k_low_quantile), median(turns) / median(whole),
          best_s / quantile(whole, 1 - k_low_quantile)};
}

bool is_much(double at_best, double typical) {
  return at_best > k_max_slowdown && typical > std::sqrt(k_max_slowdown);
}

Assessment compare_schedules(const Run& run, const CellSamples& samples, Contrast contrast) {
  const Slowdown baseline = slowdown(samples, 0);
  const Slowdown other = slowdown(samples, contrast.arm);
  for (const auto& [arm, factor] :
       {std::pair(size_t{0}, baseline), std::pair(contrast.arm, other)}) {
    if (is_much(factor.at_best, factor.typical)) {
      return {factor.at_least > k_max_slowdown ? Trust::unsound : Trust::doubtful,
              fmt::format("pausing slows '{}' by {}", run.arms[arm].name,
                          format_percent(factor.at_best - 1))};
    }
  }

  const Summary turns = log_ratios(samples.turns, contrast);
  const Summary whole = log_ratios(samples.launches, contrast);
  const MeanEstimate bias = difference(turns.of_mean(), whole.of_mean());
  const double gap = std::abs(bias.mean);
  if (gap > run.measure.margin / 2 && gap > bias.half_width(0.02)) {
    return {
        gap > bias.half_width(0.0005) ? Trust::unsound : Trust::doubtful,
        fmt::format("turns read {} where whole launches read {}",
                    format_change(std::expm1(turns.mean)), format_change(std::expm1(whole.mean)))};
  }

  if (is_much(other.at_best / baseline.at_best, other.typical / baseline.typical) ||
      is_much(baseline.at_best / other.at_best, baseline.typical / other.typical)) {
    return {Trust::doubtful, "pausing slows the arms unequally"};
  }
  return {};
}

Assessment cross_check(const Run& run, size_t cell, const CellSamples& samples) {
  Assessment worst;
  for (const Contrast contrast : speed_contrasts(run)) {
    // Whatever pausing does to a control, it does to both of its arms.
    if (!run.cells[cell].is_control(contrast.arm)) {
      for (const Assessment& found : {compare_waits(run, samples.turns, contrast.arm),
                                      compare_schedules(run, samples, contrast)}) {
        worst = found.trust > worst.trust ? found : worst;
      }
    }
  }
  return worst;
}

/// The checks are repeated after every pair, so a long run meets a passing doubt by chance. A
/// lasting one also shows in the latest pairs alone.
bool is_lasting_doubt(const Run& run, size_t cell, const CellSamples& samples) {
  const auto latest = [](Pairs pairs) {
    const Pairs last = pairs.last(std::min(pairs.size(), k_pairs_to_lift_doubt));
    return std::vector(last.begin(), last.end());
  };
  return samples.launches.size() >= run.measure.max_pairs ||
         (samples.launches.size() >= k_pairs_to_lift_doubt &&
          cross_check(run, cell, {{}, latest(samples.launches), latest(samples.turns)}).trust !=
              Trust::sound);
}

}  // namespace

std::string obstacle_to_turns(const Run& run, const CellSamples& samples) {
  double together = 0;
  for (const Launch& launch : samples.warm_ups.back().launches) {
    if (!launch.no_turns.empty()) {
      return launch.no_turns;
    }
    together += launch.peak_bytes;
  }
  const auto available = static_cast<double>(run.machine.available_bytes);
  return together > 0.8 * available ? "the arms do not fit in memory together" : "";
}

Assessment assess_turns(const Run& run, size_t cell, const CellSamples& samples) {
  if (std::string reason = unfit_for_turns(run, samples); !reason.empty()) {
    return {Trust::unsound, reason};
  }
  if (samples.launches.size() < k_round_robin_pairs || samples.turns.size() < 2) {
    return {Trust::doubtful, "the cross-check is not finished"};
  }
  Assessment found = cross_check(run, cell, samples);
  if (found.trust == Trust::doubtful && is_lasting_doubt(run, cell, samples)) {
    found.trust = Trust::unsound;
  }
  return found;
}

bool only_whole_launches(const Run& run, size_t cell, const CellSamples& samples) {
  return run.measure.schedule == Schedule::launches || !run.cells[cell].no_turns.empty() ||
         !samples.fallback.empty();
}

bool uses_turns(const CellSamples& samples) {
  return samples.fallback.empty() && !samples.turns.empty();
}

Pairs deciding_pairs(const CellSamples& samples) {
  return uses_turns(samples) ? samples.turns
                             : Pairs(samples.launches).subspan(samples.spent_launches);
}

std::optional<Interval> bias_of_turns(const CellSamples& samples, Contrast contrast) {
  const Summary turns = log_ratios(samples.turns, contrast);
  const Summary whole = log_ratios(samples.launches, contrast);
  if (turns.count < 2 || whole.count < 2) {
    return std::nullopt;
  }
  const MeanEstimate bias = difference(turns.of_mean(), whole.of_mean());
  const double half_width = bias.half_width(0.05);
  return Interval{std::expm1(bias.mean - half_width), std::expm1(bias.mean + half_width)};
}

bool is_single_threaded(const Run& run, Pairs whole) {
  const double limit = 1 + std::min(run.measure.margin / 2, 0.05);
  return std::ranges::all_of(whole, [&](const Pair& pair) {
    return std::ranges::all_of(
        pair.launches, [&](const Launch& launch) { return launch.cpu_s <= limit * launch.wall_s; });
  });
}

std::vector<double> repetition_times(Pairs pairs, size_t arm) {
  std::vector<double> times;
  for (const Pair& pair : pairs) {
    append(times, pair.launches[arm].repetitions_s);
  }
  return times;
}

}  // namespace ablab
