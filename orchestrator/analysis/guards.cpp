#include "analysis/guards.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"

namespace ablab {
namespace {

constexpr size_t k_cross_check_pairs = 6;
/// A doubt that this many whole pairs have not lifted is taken as a fault.
constexpr size_t k_pairs_to_lift_doubt = 24;
constexpr size_t k_pairs_to_judge = 3;
constexpr double k_most_slowdown = 1.10;
constexpr double k_low_quantile = 0.1;
constexpr double k_most_idle = 0.05;
constexpr double k_shortest_s = 0.015;

template <typename Read>
std::vector<double> per_pair(Pairs pairs, const Read& read) {
  std::vector<double> values;
  for (const Pair& pair : pairs) {
    values.push_back(read(pair));
  }
  return values;
}

std::string too_large(const Run& run, const CellSamples& samples) {
  double together = 0;
  for (const Launch& launch : samples.warm_ups.back().launches) {
    together += launch.peak_bytes;
  }
  const auto available = static_cast<double>(run.machine.available_bytes);
  return together > 0.8 * available ? "the arms do not fit in memory together" : "";
}

/// A paused program's timers and I/O run on, so turns would hide part of any wait.
std::string waits(const Run& run, Pairs whole) {
  for (size_t arm = 0; arm < run.arms.size(); ++arm) {
    // Lower quartiles, as a stalled virtual CPU also looks like a wait, but only now and then.
    const auto idle = per_pair(whole, [&](const Pair& pair) { return pair.launches[arm].idle; });
    if (quantile(idle, 0.25) > k_most_idle) {
      return fmt::format("'{}' sleeps or waits for {} of its time", run.arms[arm].name,
                         format_percent(median(idle)));
    }
    const auto extra = per_pair(
        whole, [&](const Pair& pair) { return pair.launches[arm].idle - pair.launches[0].idle; });
    const double limit = run.measure.margin / 2;
    if (whole.size() >= k_cross_check_pairs &&
        (quantile(extra, 0.15) > limit || quantile(extra, 0.85) < -limit)) {
      return fmt::format("'{}' and '{}' sleep or wait for different shares of their time",
                         run.arms[0].name, run.arms[arm].name);
    }
  }
  return {};
}

/// What whole launches alone tell against turns.
std::string unfit_for_turns(const Run& run, const CellSamples& samples) {
  if (std::string reason = too_large(run, samples); !reason.empty()) {
    return reason;
  }
  if (std::ranges::any_of(samples.warm_ups.back().launches, &Launch::on_gpu)) {
    return "a GPU works on while its process is paused";
  }
  if (samples.launches.size() < k_pairs_to_judge) {
    return {};
  }
  const auto shortest = [](const Pair& pair) {
    return std::ranges::min(pair.launches, {}, &Launch::wall_s).wall_s;
  };
  if (median(per_pair(samples.launches, shortest)) < k_shortest_s) {
    return "a launch is too short to take turns";
  }
  const auto confined = [&](const Pair& pair) {
    return pair.cpus == 1 && samples.launches[0].cpus > 1;
  };
  if (std::ranges::any_of(samples.turns, confined) && cpus_in_use(samples.launches) > k_one_cpu) {
    return "it uses more CPUs than its turns had";
  }
  return waits(run, samples.launches);
}

/// Noise only ever adds time, so low quantiles show the cost of pausing best.
double slowdown(const CellSamples& samples, size_t arm, double whole_quantile) {
  return quantile(repetition_times(samples.turns, arm), k_low_quantile) /
         quantile(repetition_times(samples.launches, arm), whole_quantile);
}

Assessment compare_schedules(const Run& run, const CellSamples& samples, Contrast contrast) {
  for (const size_t arm : {size_t{0}, contrast.arm}) {
    const double factor = slowdown(samples, arm, k_low_quantile);
    if (factor > k_most_slowdown) {
      const bool beyond_noise = slowdown(samples, arm, 0.9) > k_most_slowdown * k_most_slowdown;
      return {
          beyond_noise ? Trust::unsound : Trust::doubtful,
          fmt::format("pausing slows '{}' by {}", run.arms[arm].name, format_percent(factor - 1))};
    }
  }

  const Summary turns = log_ratios(samples.turns, contrast);
  const Summary whole = log_ratios(samples.launches, contrast);
  const double gap = std::abs(turns.mean - whole.mean);
  if (gap > run.measure.margin / 2 && gap > difference_half_width(turns, whole, 0.02)) {
    return {
        gap > difference_half_width(turns, whole, 0.0005) ? Trust::unsound : Trust::doubtful,
        fmt::format("turns read {} where whole launches read {}",
                    format_change(std::expm1(turns.mean)), format_change(std::expm1(whole.mean)))};
  }

  const double unequal =
      slowdown(samples, contrast.arm, k_low_quantile) / slowdown(samples, 0, k_low_quantile);
  if (std::max(unequal, 1 / unequal) > k_most_slowdown) {
    return {Trust::doubtful, "pausing slows the arms unequally"};
  }
  return {};
}

}  // namespace

Assessment assess_turns(const Run& run, size_t cell, const CellSamples& samples) {
  if (std::string reason = unfit_for_turns(run, samples); !reason.empty()) {
    return {Trust::unsound, reason};
  }
  if (samples.launches.size() < k_cross_check_pairs || samples.turns.size() < 2) {
    return {Trust::doubtful, "the cross-check is not finished"};
  }
  Assessment worst;
  for (const Contrast contrast : speed_contrasts(run)) {
    // Whatever pausing does to a control, it does to both of its arms.
    if (!run.cells[cell].is_control(contrast.arm)) {
      const Assessment found = compare_schedules(run, samples, contrast);
      worst = found.trust > worst.trust ? found : worst;
    }
  }
  if (worst.trust == Trust::doubtful && samples.launches.size() >= k_pairs_to_lift_doubt) {
    worst.trust = Trust::unsound;
  }
  return worst;
}

bool uses_turns(const CellSamples& samples) {
  return samples.fallback.empty() && !samples.turns.empty();
}

const std::vector<Pair>& deciding_pairs(const CellSamples& samples) {
  return uses_turns(samples) ? samples.turns : samples.launches;
}

std::optional<Interval> bias_of_turns(const CellSamples& samples, Contrast contrast) {
  const Summary turns = log_ratios(samples.turns, contrast);
  const Summary whole = log_ratios(samples.launches, contrast);
  if (turns.count < 2 || whole.count < 2) {
    return std::nullopt;
  }
  const double gap = turns.mean - whole.mean;
  const double reach = difference_half_width(turns, whole, 0.05);
  return Interval{std::expm1(gap - reach), std::expm1(gap + reach)};
}

double cpus_in_use(Pairs pairs) {
  return quantile(per_pair(pairs,
                           [](const Pair& pair) {
                             double most = 0;
                             for (const Launch& launch : pair.launches) {
                               most = std::max(most, launch.cpu_s / launch.wall_s);
                             }
                             return most;
                           }),
                  0.75);
}

std::vector<double> repetition_times(Pairs pairs, size_t arm) {
  std::vector<double> times;
  for (const Pair& pair : pairs) {
    append(times, pair.launches[arm].repetitions_s);
  }
  return times;
}

}  // namespace ablab
