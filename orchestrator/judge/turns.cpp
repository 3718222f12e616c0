#include "judge/turns.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "judge/pausing.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

template <typename Read>
std::vector<double> per_pair(Pairs pairs, const Read& read) {
  std::vector<double> values;
  for (const Pair& pair : pairs) {
    values.push_back(static_cast<double>(read(pair)));
  }
  return values;
}

/// Names an arm that sleeps or waits, if any does. A paused program's timers and I/O keep running,
/// so turns would hide part of the wait.
std::string waits(const Run& run, Pairs whole) {
  for (size_t arm = 0; arm < run.arms.size(); ++arm) {
    // Use the least idle launch, since a stalled virtual CPU can make some launches look idle.
    const auto idle = per_pair(
        whole, [&](const Pair& pair) { return pair.launches[arm].idle - pair.load.steal; });
    if (std::ranges::min(idle) > Policy::k_max_idle) {
      return fmt::format("'{}' sleeps or waits for {} of its time", run.arms[arm].name,
                         format_percent(median(idle)));
    }
  }
  return {};
}

/// Compares the arms' idle time, to catch waits that are too short for waits(). This check is finer
/// because pairs in turns exclude the time that the hypervisor stole.
Assessment compare_waits(const Run& run, Pairs turns, size_t arm) {
  const Summary extra = summarise(per_pair(turns, [&](const Pair& pair) {
    // Process start-up adds a fixed idle time, and pausing adds a fixed share of idle time. To
    // ignore both, the arms must differ in idle seconds as well as in idle share.
    const Launch& baseline = pair.launches[0];
    const Launch& other = pair.launches[arm];
    const double by_share = other.idle - baseline.idle;
    const double by_time = other.idle * other.wall_s / baseline.wall_s - baseline.idle;
    return std::clamp(0.0, std::min(by_share, by_time), std::max(by_share, by_time));
  }));
  const double gap = std::abs(extra.mean);
  if (gap <= run.measure.margin / 4 ||
      gap <= extra.of_mean().half_width(Policy::k_suspicion_alpha)) {
    return {};
  }
  return {
      gap > extra.of_mean().half_width(Policy::k_proof_alpha) ? Trust::unsound : Trust::doubtful,
      fmt::format("'{}' and '{}' sleep or wait for different shares of their time",
                  run.arms[0].name, run.arms[arm].name)};
}

/// Names an arm that busy-waits on the clock, if any. Pauses would hide part of that wait.
std::string polls_clock(const Run& run, Pairs turns) {
  for (size_t arm = 0; arm < run.arms.size(); ++arm) {
    const double pauses =
        sum(per_pair(turns, [&](const Pair& pair) { return pair.launches[arm].pauses; }));
    const double in_clock =
        sum(per_pair(turns, [&](const Pair& pair) { return pair.launches[arm].pauses_in_clock; }));
    if (in_clock >= 2 && in_clock > pauses * run.measure.margin / 4) {
      return fmt::format("'{}' keeps reading the clock, which runs on while it is paused",
                         run.arms[arm].name);
    }
  }
  return {};
}

/// Reports arms that touch different amounts of memory. Each pause empties the caches, so turns
/// would misjudge the cost of the extra memory. The checks in pausing.hpp can miss this bias.
std::string unequal_footprints(const Run& run, Pairs whole) {
  for (size_t arm = 1; arm < run.arms.size() && run.measure.schedule == Schedule::automatic;
       ++arm) {
    const auto gaps = per_pair(whole, [&](const Pair& pair) {
      const double baseline = pair.launches[0].touched_bytes;
      return (pair.launches[arm].touched_bytes - baseline) /
             std::max(Policy::k_min_footprint_bytes, Policy::k_min_footprint_share * baseline);
    });
    if (std::ranges::min(gaps) > 1 || std::ranges::max(gaps) < -1) {
      return fmt::format(
          "'{}' and '{}' touch different amounts of memory, and a pause empties the caches",
          run.arms[0].name, run.arms[arm].name);
    }
  }
  return {};
}

/// Why the cell's program cannot be timed in turns; empty if there is no such reason.
std::string unfit_for_turns(const Run& run, const CellSamples& samples) {
  const auto shortest = [](const Pair& pair) {
    return std::ranges::min(pair.launches, {}, &Launch::wall_s).wall_s;
  };
  if (median(per_pair(samples.launches, shortest)) < Policy::k_min_launch_s) {
    return "a launch is too short for turns to help";
  }
  const auto confined = [&](const Pair& pair) {
    return pair.cpus == 1 && samples.launches[0].cpus > 1;
  };
  if (std::ranges::any_of(samples.interleaved, confined) &&
      !is_single_threaded(run, samples.launches)) {
    return "it uses more CPUs than its turns had";
  }
  std::string reason = waits(run, samples.launches);
  reason = reason.empty() ? polls_clock(run, samples.interleaved) : reason;
  return reason.empty() ? unequal_footprints(run, samples.launches) : reason;
}

/// How much longer an arm's repetitions take under turns than in whole launches.
struct Slowdown {
  /// The ratio of the low quantiles.
  double at_best = 1;
  /// The ratio of the medians, which one lucky whole launch cannot move.
  double typical = 1;
  /// A lower bound: fast repetitions in turns, divided by slow ones in whole launches.
  double at_least = 1;
  /// An upper bound: slow repetitions in turns, divided by fast ones in whole launches.
  double at_most = 1;
};

Slowdown slowdown(const CellSamples& samples, size_t arm) {
  std::vector<double> turns = repetition_times(samples.interleaved, arm);
  append(turns, repetition_times(samples.relinked, arm));
  const std::vector<double> whole = repetition_times(samples.launches, arm);
  const double best_s = quantile(turns, Policy::k_low_quantile);
  return {best_s / quantile(whole, Policy::k_low_quantile), median(turns) / median(whole),
          best_s / quantile(whole, 1 - Policy::k_low_quantile),
          quantile(turns, 1 - Policy::k_low_quantile) / quantile(whole, Policy::k_low_quantile)};
}

bool is_much(double at_best, double typical) {
  return at_best > Policy::k_max_slowdown && typical > std::sqrt(Policy::k_max_slowdown);
}

Assessment compare_schedules(const Evidence& evidence, Contrast contrast) {
  const Run& run = evidence.run;
  const CellSamples& samples = evidence.samples;
  const Slowdown baseline = slowdown(samples, 0);
  const Slowdown other = slowdown(samples, contrast.arm);
  for (const auto& [arm, factor] :
       {std::pair(size_t{0}, baseline), std::pair(contrast.arm, other)}) {
    if (is_much(factor.at_best, factor.typical)) {
      // Require several whole pairs, as a few may all have run while the machine was quiet.
      const bool is_certain = factor.at_least > Policy::k_max_slowdown &&
                              samples.launches.size() >= Policy::k_cross_check_pairs;
      return {is_certain ? Trust::unsound : Trust::doubtful,
              fmt::format("pausing slows '{}' by {}", run.arms[arm].name,
                          format_percent(factor.at_best - 1))};
    }
    if (factor.at_most * Policy::k_max_slowdown * Policy::k_max_slowdown < 1) {
      return {Trust::doubtful,
              fmt::format("'{}' takes less time when it is paused, as if it waited for the clock",
                          run.arms[arm].name)};
    }
  }

  Summary turns = evidence.ratios(samples.interleaved, contrast);
  // The bias allowance widens the interval. Drop it, or it could hide a gap between the schedules.
  turns.bias = 0;
  const Summary whole = evidence.ratios(samples.launches, contrast);
  const MeanEstimate bias = difference(turns.of_mean(), whole.of_mean());
  const double gap = std::abs(bias.mean);
  if (gap > run.measure.margin / 2 && gap > bias.half_width(Policy::k_hint_alpha)) {
    return {
        gap > bias.half_width(Policy::k_proof_alpha) ? Trust::unsound : Trust::doubtful,
        fmt::format("turns read {} where whole launches read {}",
                    format_change(std::expm1(turns.mean)), format_change(std::expm1(whole.mean)))};
  }

  if (is_much(other.at_best / baseline.at_best, other.typical / baseline.typical) ||
      is_much(baseline.at_best / other.at_best, baseline.typical / other.typical)) {
    return {Trust::doubtful, "pausing slows the sides unequally"};
  }
  return {};
}

/// Whether bias from pausing can be ignored for this row. That holds for a control, whose arms are
/// slowed equally. It also holds for a large effect that unpaused launches confirm.
bool is_safe_from_pausing(const Evidence& evidence, Contrast contrast) {
  const double turns = log_ratios(evidence.samples.interleaved, contrast).mean;
  const Summary whole = evidence.ratios(evidence.samples.launches, contrast);
  return evidence.cell().is_control(contrast.arm) ||
         (whole.count >= Policy::k_pairs_for_interval &&
          is_large_effect(evidence.run.measure, turns) &&
          std::abs(whole.mean - turns) < Policy::k_agreement * std::abs(turns) &&
          std::abs(whole.mean) > whole.of_mean().half_width(Policy::k_proof_alpha));
}

Assessment cross_check(const Evidence& evidence) {
  Assessment worst;
  for (const Contrast contrast : speed_contrasts(evidence.run)) {
    if (is_safe_from_pausing(evidence, contrast)) {
      continue;
    }
    for (const Assessment& found :
         {compare_waits(evidence.run, evidence.samples.interleaved, contrast.arm),
          compare_schedules(evidence, contrast)}) {
      worst = found.trust > worst.trust ? found : worst;
    }
  }
  return worst;
}

/// Whether cross_check() also fails on just the latest pairs. It runs after every pair, so in a
/// long run it sometimes fails by chance.
bool is_lasting_doubt(const Evidence& evidence) {
  const CellSamples& samples = evidence.samples;
  if (samples.launches.size() < Policy::k_pairs_to_lift_doubt ||
      samples.launches.size() >= evidence.run.measure.max_pairs) {
    return samples.launches.size() >= evidence.run.measure.max_pairs;
  }
  const auto latest = [](Pairs pairs) {
    const Pairs last = pairs.last(std::min(pairs.size(), Policy::k_pairs_to_lift_doubt));
    return std::vector(last.begin(), last.end());
  };
  const CellSamples recent{{}, latest(samples.launches), latest(samples.interleaved)};
  return cross_check({evidence.run, evidence.index, recent, evidence.table}).trust != Trust::sound;
}

bool is_dear(const CellSamples& samples) {
  return mean_wall_s(samples.launches) > Policy::k_dear_pair_s;
}

/// How many unpaused pairs must confirm the result of the turns before the cell gets a verdict.
size_t cross_check_pairs(const Evidence& evidence) {
  const MeasureSpec& measure = evidence.run.measure;
  size_t pairs = opening_pairs(evidence);
  for (const Contrast contrast : speed_contrasts(evidence.run)) {
    const double read = log_ratios(evidence.samples.interleaved, contrast).mean;
    // These pairs can expose only a large bias. Such a bias could fake a large effect, or cancel a
    // real one. So a large effect and no effect both need more pairs than a small effect does.
    size_t wanted = Policy::k_cross_check_pairs;
    if (!is_large_effect(measure, read)) {
      wanted = is_dear(evidence.samples) ? Policy::k_dear_cross_check_pairs : wanted;
      wanted /= std::abs(read) > measure.margin ? 2 : 1;
    }
    pairs = std::max(pairs, is_safe_from_pausing(evidence, contrast) ? 0 : wanted);
  }
  return pairs;
}

}  // namespace

bool needs_cross_check(const Evidence& evidence) {
  const Pairs pairs = evidence.samples.interleaved;
  return !evidence.cell().has_lockstep || (!pairs.empty() && pairs[0].kind == PairKind::turns);
}

size_t opening_pairs(const Evidence& evidence) {
  const bool needs_only_a_figure = evidence.cell().is_all_controls() && is_dear(evidence.samples);
  return needs_only_a_figure && unfit_for_turns(evidence.run, evidence.samples).empty() ? 1 : 2;
}

std::string obstacle_to_interleaving(const Run& run, const CellSamples& samples) {
  std::string reason;
  samples.for_each_pair([&](const Pair& pair) {
    double together = 0;
    for (const Launch& launch : pair.launches) {
      reason = reason.empty() ? launch.no_turns : reason;
      together += launch.peak_bytes;
    }
    if (reason.empty() && together > 0.8 * static_cast<double>(run.machine.available_bytes)) {
      reason = "the sides do not fit in memory together";
    }
  });
  return reason;
}

Assessment assess_turns(const Evidence& evidence) {
  const CellSamples& samples = evidence.samples;
  if (std::string reason = find_distortion(evidence); !reason.empty()) {
    return {Trust::unsound, reason};
  }
  if (!needs_cross_check(evidence)) {
    return {};
  }
  if (samples.launches.size() >= opening_pairs(evidence)) {
    if (std::string reason = unfit_for_turns(evidence.run, samples); !reason.empty()) {
      // One stall of the machine can make two launches look idle, so be certain only after three.
      return {samples.launches.size() < 3 ? Trust::doubtful : Trust::unsound, reason};
    }
  }
  if (samples.launches.size() < cross_check_pairs(evidence) || samples.interleaved.size() < 2) {
    return {Trust::unchecked, "too few plain launches have checked that yet"};
  }
  Assessment found = cross_check(evidence);
  if (found.trust == Trust::doubtful && is_lasting_doubt(evidence)) {
    found.trust = Trust::unsound;
  }
  return found;
}

Doubts check_turns(const Evidence& evidence) {
  const Assessment found = is_interleaved(evidence.samples) ? assess_turns(evidence) : Assessment{};
  if (found.trust == Trust::sound) {
    return {};
  }
  const bool is_final = found.trust == Trust::unsound;
  return {{"turns-not-trusted", Forbids::any,
           fmt::format("{} has no verdict. The two sides took turns on the CPUs, and in this row "
                       "that may distort the result: {}. {}",
                       cell_name(evidence.run, evidence.index), found.reason,
                       is_final ? "Set measure.schedule to auto."
                                : "Add --resume with a larger measure.budget."),
           is_final ? Remedy::none : Remedy::whole_launches}};
}

std::string why_not_interleaved(const Run& run, size_t cell) {
  const Cell& own = run.cells[cell];
  return own.no_turns.empty() && !own.has_lockstep && run.measure.schedule == Schedule::lockstep
             ? "only llama-bench and llama-server can run in lockstep"
             : own.no_turns;
}

bool only_whole_launches(const Run& run, size_t cell, const CellSamples& samples) {
  return run.measure.schedule == Schedule::launches || !why_not_interleaved(run, cell).empty() ||
         !samples.fallback.empty();
}

std::optional<Interval> bias_of_turns(const Evidence& evidence, Contrast contrast) {
  const Summary turns = evidence.ratios(evidence.samples.interleaved, contrast);
  const Summary whole = evidence.ratios(evidence.samples.launches, contrast);
  if (turns.count < 2 || whole.count < 2) {
    return std::nullopt;
  }
  const MeanEstimate bias = difference(turns.of_mean(), whole.of_mean());
  const double half_width = bias.half_width(Policy::k_alpha);
  return Interval{std::expm1(bias.mean - half_width), std::expm1(bias.mean + half_width)};
}

bool is_single_threaded(const Run& run, Pairs whole) {
  const double limit = 1 + std::min(run.measure.margin / 2, Policy::k_max_idle);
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
