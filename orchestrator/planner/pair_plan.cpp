#include "planner/pair_plan.hpp"

#include <cmath>

#include "judge/turns.hpp"
#include "record/kinds.hpp"

namespace ablab {
namespace {

/// Noise comes in episodes of 0.1 s or more, so arms that alternate this fast meet the same noise.
constexpr double k_slice_s = 0.005;
constexpr double k_min_slice_s = 0.001;
/// Shorter programs get shorter slices, to keep this many turns.
constexpr double k_min_turns = 40;
/// This slice fits several tokens of a small model, so most tokens run with a warm cache.
constexpr double k_lockstep_slice_s = 0.012;
/// A probe is a pair with extra pauses. Its time slices are this fraction of the normal length.
constexpr double k_probe_of_turns = 1.0 / 4;
constexpr double k_probe_of_lockstep = 1.0 / 8;
constexpr double k_max_repetitions = 64;

constexpr double k_min_timed_s = 0.15;
constexpr double k_timed_s_to_check = 0.03;
constexpr size_t k_recent = 24;

Pairs recent(Pairs pairs) {
  return pairs.last(std::min(pairs.size(), k_recent));
}

/// The recent pairs that best predict how long the next pair of this kind will take.
Pairs latest_like(const CellSamples& samples, PairKind kind) {
  for (const auto* pairs : {&samples.of(kind), &samples.launches, &samples.interleaved}) {
    if (!pairs->empty()) {
      return recent(*pairs);
    }
  }
  return recent(samples.warm_ups);
}

struct Costs {
  /// A launch's time outside its counted repetitions: loading, and the benchmark's own warm-up.
  double overhead_s = 0;
  double repetition_s = 0;
};

Costs costs_of(Pairs pairs) {
  std::vector<double> overheads;
  for (const Pair& pair : pairs) {
    overheads.push_back(
        std::max(pair.launches[0].wall_s - sum(pair.launches[0].repetitions_s), 0.0));
  }
  return {median(overheads), median(repetition_times(pairs, 0))};
}

/// The variance of the log ratio within a launch, divided by its variance between launches.
std::optional<double> within_over_between(Pairs pairs) {
  std::vector<double> within;
  std::vector<double> within_per_launch;
  std::vector<double> means;
  for (const Pair& pair : pairs) {
    std::vector<double> ratios;
    for (size_t i = 0; i < pair.launches[0].repetitions_s.size(); ++i) {
      ratios.push_back(
          std::log(pair.launches[1].repetitions_s[i] / pair.launches[0].repetitions_s[i]));
    }
    if (ratios.size() >= 2) {
      const Summary summary = summarise(ratios);
      within.push_back(summary.sd * summary.sd);
      within_per_launch.push_back(within.back() / static_cast<double>(ratios.size()));
      means.push_back(summary.mean);
    }
  }
  const double total = std::pow(summarise(means).sd, 2);
  if (means.size() < 6 || total == 0) {
    return std::nullopt;
  }
  // Keep `between` at 1/5 of the total or more. A value near 0 would lead to very long launches.
  const double between = std::max(total - summarise(within_per_launch).mean, total / 5);
  return summarise(within).mean / between;
}

/// The repetitions per launch, r, that minimise variance times cost:
/// (between + within / r) * (overhead + r * repetition).
size_t deciding_repetitions(const Costs& costs, Pairs earlier) {
  // Until the variances are known, the repetitions should last 2.5 times as long as the overhead.
  // With a large overhead, they last just as long as the overhead.
  const double timed_s =
      std::clamp(2.5 * costs.overhead_s, k_min_timed_s, std::max(costs.overhead_s, 0.6));
  double count = timed_s / costs.repetition_s;
  if (const auto ratio = within_over_between(earlier)) {
    count = std::sqrt(costs.overhead_s / costs.repetition_s * *ratio);
  }
  // A very short launch has too few turns to even out the noise.
  count = std::max(count, k_min_timed_s / costs.repetition_s);
  return static_cast<size_t>(std::clamp(std::round(count), 1.0, k_max_repetitions));
}

/// Whether the first repetition is still slow in some arm, despite the benchmark's own warm-up.
bool starts_cold(const CellSamples& samples) {
  return std::ranges::any_of(samples.warm_ups.back().launches, [](const Launch& launch) {
    return launch.repetitions_s.front() > 2 * launch.repetitions_s.back();
  });
}

bool discards_first(const Run& run, const CellSamples& samples, const PairPlan& plan) {
  // On a GPU the first repetition can be slow even after a warm-up: CUDA records its graph then.
  const bool has_device =
      std::ranges::any_of(run.arms, [](const ArmRecord& arm) { return !arm.device.empty(); });
  return run.cells[plan.cell].first_repetition == FirstRepetition::unknown &&
         (has_device || starts_cold(samples));
}

void choose_repetitions(const Run& run, const CellSamples& samples, PairPlan& plan) {
  if (plan.kind == PairKind::warm_up) {
    plan.repetitions = 2;
    return;
  }
  plan.discarded = discards_first(run, samples, plan) ? 1 : 0;
  if (!samples.has_pairs()) {
    plan.repetitions = run.cells[plan.cell].min_repetitions + plan.discarded;
    return;
  }
  const Pairs known = latest_like(samples, plan.kind);
  const Costs costs = costs_of(known);
  if (is_interleaved(plan.kind) || plan.layout > 0 || run.cells[plan.cell].has_lockstep ||
      only_whole_launches(run, plan.cell, samples)) {
    // A large effect shows even in short launches, so keep them short.
    const bool is_large = is_interleaved(plan.kind) && run.arms.size() == 2 &&
                          is_large_effect(run.measure, log_ratios(known, {1, 0}).mean);
    plan.repetitions = is_large ? deciding_repetitions({0, costs.repetition_s}, {})
                                : deciding_repetitions(costs, recent(samples.of(plan.kind)));
  } else {
    plan.repetitions = static_cast<size_t>(
        std::min(std::ceil(k_timed_s_to_check / costs.repetition_s), k_max_repetitions));
  }
  plan.repetitions =
      std::max(plan.repetitions, run.cells[plan.cell].min_repetitions) + plan.discarded;
}

/// Each arm's time slice. Slower arms get longer slices, so that all arms finish together.
std::vector<double> choose_slices(const CellSamples& samples, const PairPlan& plan) {
  const bool is_lockstep = plan.kind == PairKind::lockstep;
  const double factor = !plan.is_probe ? 1 : (is_lockstep ? k_probe_of_lockstep : k_probe_of_turns);
  const Pairs pairs = latest_like(samples, plan.kind);
  if (pairs.empty()) {
    return transformed(plan.order, [&](size_t /*arm*/) { return k_lockstep_slice_s; });
  }
  const double baseline_s = median(repetition_times(pairs, 0));
  std::vector<double> slices;
  for (size_t arm = 0; arm < pairs[0].launches.size(); ++arm) {
    std::vector<double> ratios;
    for (const Pair& pair : pairs) {
      ratios.push_back(sum(pair.launches[arm].repetitions_s) / sum(pair.launches[0].repetitions_s));
    }
    slices.push_back(median(ratios));
  }
  const double fastest = std::ranges::min(slices);
  const double timed_s = baseline_s * fastest * static_cast<double>(plan.repetitions);
  const double shortest_s =
      factor * (is_lockstep ? k_lockstep_slice_s
                            : std::clamp(timed_s / k_min_turns, k_min_slice_s, k_slice_s));
  for (double& slice : slices) {
    slice *= shortest_s / fastest;
  }
  return slices;
}

}  // namespace

std::vector<size_t> balanced_order(Random random, size_t arms, size_t pair) {
  std::vector<size_t> order = random.branch(pair / arms).permutation(arms);
  std::rotate(order.begin(), order.begin() + static_cast<ptrdiff_t>(pair % arms), order.end());
  return order;
}

PairPlan plan_pair(const Run& run, size_t cell, const CellSamples& samples, PairKind kind,
                   size_t layout, bool is_probe) {
  const size_t index =
      (is_probe ? samples.probes : (layout > 0 ? samples.relinked : samples.of(kind))).size();
  const Random random = Random(run.measure.seed).branch(cell).branch(static_cast<uint64_t>(kind));
  PairPlan plan{.cell = cell,
                .kind = kind,
                .order = balanced_order(random.branch(0), run.arms.size(), index),
                .is_probe = is_probe,
                .random = random.branch(layout > 0 ? 2 : 1).branch(index),
                .layout = layout};
  if (run.cells[cell].repeats) {
    choose_repetitions(run, samples, plan);
  }
  // Servers need no time slices, as they take turns one whole request at a time.
  if (is_interleaved(kind) && !traits_of(run).serves_requests) {
    plan.slices_s = choose_slices(samples, plan);
    plan.single_threaded = kind == PairKind::turns && is_single_threaded(run, samples.launches);
  }
  return plan;
}

}  // namespace ablab
