#include "analysis/conditions.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "judge/turns.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

constexpr double k_cold_factor = 2;
constexpr double k_noticeable_cpus = 0.3;
constexpr double k_noticeable_throttling = 0.15;

void review_warm_ups(const Run& run, const Samples& samples, Warnings& warnings) {
  Strings cold;
  for (size_t cell = 0; cell < samples.size(); ++cell) {
    if (!samples[cell].has_counted_pairs() || samples[cell].warm_ups.empty()) {
      continue;
    }
    for (size_t arm = 0; arm < run.arms.size(); ++arm) {
      const Pairs later =
          samples[cell].launches.empty() ? samples[cell].interleaved : samples[cell].launches;
      const double usual_s = median(repetition_times(later, arm));
      const double first_s = repetition_times(samples[cell].warm_ups, arm).at(0);
      if (first_s > k_cold_factor * usual_s) {
        cold.push_back(fmt::format("{} in '{}' ({:.3g} s against {:.3g} s, {:.1f}×)",
                                   cell_name(run, cell), run.arms[arm].name, first_s, usual_s,
                                   first_s / usual_s));
      }
    }
  }
  if (!cold.empty()) {
    warnings.push_back(
        {"cold-start", fmt::format("The discarded warm-up was far slower than the rest: {}. The "
                                   "table describes warm runs only.",
                                   list_some(cold, 4))});
  }
}

void review_load(const Samples& samples, Analysis& analysis) {
  double loaded_s = 0;
  double loaded_cpu_s = 0;
  std::optional<double> first_s;
  Strings names;
  for (const CellSamples& cell : samples) {
    analysis.measuring_s += spent_on(cell);
    cell.for_each_pair([&](const Pair& pair) {
      analysis.other_cpus += pair.load.other_cpus * pair.wall_s;
      analysis.steal += pair.load.steal * pair.wall_s;
      if (pair.load.other_cpus > k_noticeable_cpus) {
        loaded_s += pair.wall_s;
        loaded_cpu_s += pair.load.other_cpus * pair.wall_s;
        first_s = std::min(first_s.value_or(pair.start_s), pair.start_s);
        if (!pair.load.busiest.empty()) {
          add_unique(names, pair.load.busiest);
        }
      }
    });
  }
  if (analysis.measuring_s == 0) {
    return;
  }
  analysis.other_cpus /= analysis.measuring_s;
  analysis.steal /= analysis.measuring_s;

  // The kernel counts load in 10 ms ticks, so a brief load may be only a rounding error.
  if (loaded_s > 0.15 * analysis.measuring_s && loaded_cpu_s > 0.3) {
    analysis.warnings.push_back(
        {"other-load",
         fmt::format("Other processes{} kept {:.1f} CPUs busy for {} of the time, first {} into "
                     "measuring. Stop them for narrower ranges.",
                     names.empty() ? "" : fmt::format(" ({})", list_some(names, 3)),
                     loaded_cpu_s / loaded_s, format_percent(loaded_s / analysis.measuring_s),
                     format_duration(first_s.value_or(0)))});
  }
}

void review_clock(const Run& run, Analysis& analysis) {
  const bool undecided = std::ranges::any_of(analysis.rows, [&](const Row& row) {
    return row.verdict() == Verdict::undecided && !run.metrics[row.metric].side;
  });
  if (undecided && !run.machine.governor.empty() && run.machine.governor != "performance") {
    analysis.warnings.push_back(
        {"governor", fmt::format("The CPU governor is '{}', so the clock varies. Try 'cpupower "
                                 "frequency-set -g performance'.",
                                 run.machine.governor)});
  }
}

void review_gpu(const Samples& samples, Analysis& analysis) {
  double throttled_s = 0;
  for (const CellSamples& cell : samples) {
    cell.for_each_pair([&](const Pair& pair) {
      if (const std::optional<GpuState>& gpu = pair.load.gpu) {
        (analysis.gpu ? *analysis.gpu : analysis.gpu.emplace()).add(*gpu);
        throttled_s += gpu->throttling.empty() ? 0 : pair.wall_s;
      }
    });
  }
  if (!analysis.gpu) {
    return;
  }
  if (throttled_s > k_noticeable_throttling * analysis.measuring_s) {
    analysis.warnings.push_back(
        {"gpu-throttled",
         fmt::format(
             "The GPU was held back by its {} during {} of the measuring. That can hide a gain or "
             "a loss. Cool it, or fix a lower clock with 'nvidia-smi -lgc'.",
             join(analysis.gpu->throttling, " and "),
             format_percent(throttled_s / analysis.measuring_s))});
  }
  if (!analysis.gpu->other_users.empty()) {
    analysis.warnings.push_back(
        {"gpu-shared", fmt::format("Other processes used the GPU ({}). Stop them, and run again.",
                                   list_some(analysis.gpu->other_users, 3))});
  }
}

/// The share of the launches' time that was not timed.
std::optional<double> loading_share(const Run& run, const Samples& samples) {
  double whole_s = 0;
  double timed_s = 0;
  for (const CellSamples& cell : samples) {
    cell.for_each_pair([&](const Pair& pair) {
      for (const Launch& launch : pair.launches) {
        whole_s += launch.wall_s;
        timed_s += sum(launch.repetitions_s);
      }
    });
  }
  return whole_s > timed_s && !run.models.empty() ? std::optional(1 - timed_s / whole_s)
                                                  : std::nullopt;
}

}  // namespace

void review_conditions(const Run& run, const Samples& samples, Analysis& analysis) {
  analysis.loading_share = loading_share(run, samples);
  review_warm_ups(run, samples, analysis.warnings);
  review_load(samples, analysis);
  review_gpu(samples, analysis);
  review_clock(run, analysis);
}

}  // namespace ablab
