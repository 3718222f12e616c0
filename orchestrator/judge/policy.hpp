#pragma once

// The fixed thresholds for verdicts and for stopping. Effects and spreads are given as log ratios.
// The thresholds that the user can set are in MeasureSpec.

#include <cstddef>

namespace ablab {

struct Policy {
  // Error rates.

  /// The accepted chance that a table holds a false verdict. Also used for plain 95% intervals.
  static constexpr double k_alpha = 0.05;
  /// The error rate of hints about what to measure next. It is low, as they are tested very often.
  static constexpr double k_hint_alpha = 0.02;
  /// The error rate of decisions that are never revisited, such as giving up interleaving.
  static constexpr double k_proof_alpha = 0.001;
  /// The error rate of tests that just ask for more pairs. It is high, as a false alarm is cheap.
  static constexpr double k_suspicion_alpha = 0.2;
  /// The share of the error rate for side metrics, such as memory. They are steady and need little.
  static constexpr double k_side_share = 0.1;
  /// The error rate is split among rows by weight: this for a control, and 1 for any other row.
  static constexpr double k_control_weight = 0.25;
  /// The part of a row's error rate that its final interval may use, set by simulation. The rest is
  /// a reserve, because a row tends to stop when its variance happens to look small.
  static constexpr double k_final_share = 0.4;
  /// The most degrees of freedom that a cell's variance estimate may borrow from other cells. More
  /// would be unsafe: the cells' standard deviations differ by a factor of about 1.5.
  static constexpr double k_max_shared_freedom = 4;

  // Large effects.

  /// An effect of this many times measure.margin is too large to be an artefact of the method.
  static constexpr double k_margins_in_large_effect = 10;
  /// The pairs that a large effect needs for a verdict. Two pairs could agree by luck.
  static constexpr size_t k_pairs_to_decide_large_effect = 3;
  /// Measuring a large effect stops after this many pairs, as its exact size hardly matters.
  static constexpr size_t k_pairs_to_size_large_effect = 24;
  /// The log of 1.6. A link layout alone is not expected to change the speed by so large a factor.
  static constexpr double k_huge_effect = 0.47;

  // Stopping.

  /// A delta is precise if half-width <= max(measure.margin, k_precise_part * |delta|).
  static constexpr double k_precise_part = 0.2;
  /// After this long, an undecided row with a narrow interval stops if no verdict is in reach.
  static constexpr double k_time_for_close_call_s = 60;
  /// A verdict is in reach if multiplying the number of pairs by this factor would give it.
  static constexpr size_t k_reach = 3;
  /// A change may slow down just a few launches. A `better` or `same` row is measured until it
  /// would catch a slowdown in this share of launches. That takes 48 pairs or more, if time allows.
  static constexpr double k_bad_launch_rate = 0.1;
  /// The accepted chance of missing every bad launch, as a fraction of the row's error rate.
  static constexpr double k_bad_launch_share = 0.15;
  static constexpr double k_time_to_show_bad_launches_s = 20;
  /// A gain this large needs no search for rare slow launches. It remains a gain even if one launch
  /// in ten takes three times as long.
  static constexpr double k_gain_to_outweigh_bad_launches = 0.25;
  /// The fewest pairs that give an interval. A row stops here if a verdict is impossible.
  static constexpr size_t k_pairs_for_interval = 2;

  // Link layouts.

  /// The link layouts in one block. Over a block, each function takes every alignment within a
  /// cache line once, so alignment effects cancel out.
  static constexpr size_t k_layouts_in_block = 4;
  /// With fewer blocks than this, an interval over the blocks' means is too wide to be useful.
  static constexpr size_t k_min_blocks = 3;
  /// The pairs that an undecided case of a suite needs before it tries other layouts. With fewer,
  /// too many cases would be relinked for nothing.
  static constexpr size_t k_pairs_to_suspect_case = 24;
  /// The most layouts that a row tries. Each layout costs a link of both arms.
  static constexpr size_t k_max_relinked_pairs = 96;

  // Operations.

  /// The part of a row's error rate that goes to its operations.
  static constexpr double k_operations_share = 0.2;
  /// Multiplies measure.margin, the largest change that counts as `same`, for single operations.
  /// They need more slack, because an operation's speed depends on what ran before it.
  static constexpr double k_margins_for_operation = 3;
  /// An operation is ignored if it changes its row's time by less than this fraction.
  static constexpr double k_least_cost = 0.0002;
  /// The most time and link layouts that a cell may use to get verdicts for its operations.
  static constexpr double k_time_for_operations_s = 20;
  static constexpr size_t k_layouts_for_operation = 12;

  // Turns and lockstep.

  /// The bias from pausing is taken as this fraction of the gap between normal pairs and probes
  /// (pairs with extra pauses). In theory 1/7 would do, but slow models get fewer extra pauses.
  static constexpr double k_bias_in_gap = 0.5;
  /// Shrinks the gap by about one standard error, so that noise is seldom taken for bias.
  static constexpr double k_bias_alpha = 0.3;
  /// How many unpaused pairs are run to check the result of paused ones. Six detect a bias of about
  /// 10% on a noisy machine. Two would often miss even 30%.
  static constexpr size_t k_cross_check_pairs = 6;
  /// If an unpaused pair takes longer than this, k_dear_cross_check_pairs are enough.
  static constexpr double k_dear_pair_s = 2;
  static constexpr size_t k_dear_cross_check_pairs = 4;
  /// A suspected problem counts as real if it still shows after this many unpaused pairs.
  static constexpr size_t k_pairs_to_lift_doubt = 24;
  /// Pausing normally slows a program by a few percent. A larger factor suggests a lost cache.
  static constexpr double k_max_slowdown = 1.10;
  /// Noise only ever adds time, so a low quantile shows the cost of pausing best.
  static constexpr double k_low_quantile = 0.1;
  /// A process counts as waiting if it idles for more than this share of its time.
  static constexpr double k_max_idle = 0.05;
  /// A launch shorter than this cannot be paused often enough to even out the noise.
  static constexpr double k_min_launch_s = 0.015;
  /// The arms' memory use counts as different if the gap exceeds both of these limits.
  static constexpr double k_min_footprint_bytes = 256 * 1024;
  static constexpr double k_min_footprint_share = 0.02;
  /// Turns and whole launches agree if their effects differ by less than this fraction.
  static constexpr double k_agreement = 1.0 / 3;
  /// If this many interleaved pairs fail in a row, the arms probably compete for a lock or a port.
  /// Random crashes seldom do that: with a crash in one launch of five, the chance is under 0.2%.
  static constexpr size_t k_failures_to_show_conflict = 4;

  // Bisecting.

  /// The error rate of a step that only guides the search. It can be generous, since entering the
  /// wrong half costs a build and blames no commit.
  static constexpr double k_steering_alpha = 0.01;
  /// The error rate for clearing the commits around a culprit. A mistake misses a second culprit.
  static constexpr double k_clearing_alpha = 0.1;
  /// Those commits are cleared once their effect is surely below this part of the total change.
  static constexpr double k_negligible_part = 0.25;
  /// A pair that loads models and takes this long is expensive, so the search takes few of them.
  static constexpr double k_dear_loads_s = 20;
  /// A commit that is this much slower may be the reason why later commits time out.
  static constexpr double k_clear_slowdown = 0.1;
};

}  // namespace ablab
