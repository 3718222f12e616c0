#pragma once

// Every threshold that a verdict, or the decision to stop measuring, depends on. Sizes of effects
// and spreads are log ratios. The thresholds that the user can set are in MeasureSpec.

#include <cstddef>

namespace ablab {

struct Policy {
  // Error rates.

  /// The share of tables that may hold a false verdict. Informational intervals use this rate too.
  static constexpr double k_alpha = 0.05;
  /// The error rate of hints about what to measure next. It is low, as every pair retests them.
  static constexpr double k_hint_alpha = 0.02;
  /// The error rate of decisions that are never revisited, such as giving up interleaving.
  static constexpr double k_proof_alpha = 0.001;
  /// The error rate of a suspicion. It can be high, as a false one costs only a few more pairs.
  static constexpr double k_suspicion_alpha = 0.2;
  /// The side metrics' share of the error rate. They vary little, so a small share is enough.
  static constexpr double k_side_share = 0.1;
  /// A control's weight when the error rate is split; a changed row has 1. Controls need less
  /// precision.
  static constexpr double k_control_weight = 0.25;
  /// The part of a row's error rate that its final interval may use, set by simulation. The rest is
  /// a reserve, because a row tends to stop when its variance happens to look small.
  static constexpr double k_final_share = 0.4;
  /// The most degrees of freedom that a cell's variance estimate may borrow from other cells. More
  /// would be unsafe: the cells' standard deviations differ by a factor of about 1.5.
  static constexpr double k_max_shared_freedom = 4;

  // Large effects.

  /// An effect of this many margins is large: too large to be an artefact of the method.
  static constexpr double k_margins_in_large_effect = 10;
  /// The pairs that a large effect needs for a verdict. Two pairs could agree by luck.
  static constexpr size_t k_pairs_to_decide_large_effect = 3;
  /// Measuring a large effect stops after this many pairs, as its exact size hardly matters.
  static constexpr size_t k_pairs_to_size_large_effect = 24;
  /// The log of 1.6. A link layout alone is not expected to change the speed by so large a factor.
  static constexpr double k_huge_effect = 0.47;

  // Stopping.

  /// A delta is precise if its half-width is at most the margin, or this fraction of the delta.
  static constexpr double k_precise_part = 0.2;
  /// After this long, a precise but undecided row continues only if its verdict is in reach.
  static constexpr double k_time_for_close_call_s = 60;
  /// A verdict is in reach if multiplying the number of pairs by this factor would give it.
  static constexpr size_t k_reach = 3;
  /// A change may slow down only some launches. `better` and `same` take enough pairs to catch one
  /// that affects this share of launches: 48 pairs for one row, more in a table. If that takes too
  /// long, the report says what share could have been missed.
  static constexpr double k_bad_launch_rate = 0.1;
  /// The accepted chance of missing every bad launch, as a fraction of the row's error rate.
  static constexpr double k_bad_launch_share = 0.15;
  static constexpr double k_time_to_show_bad_launches_s = 20;
  /// A gain of this size remains a gain even if one launch in ten takes three times as long.
  static constexpr double k_gain_to_outweigh_bad_launches = 0.25;
  /// The fewest pairs that give an interval. A row that can have no verdict gets only this many.
  static constexpr size_t k_pairs_for_interval = 2;

  // Link layouts.

  /// A block is a set of layouts that puts each function at every alignment in a cache line once.
  /// Alignment effects therefore cancel in the block's mean.
  static constexpr size_t k_layouts_in_block = 4;
  /// The fewest blocks at which averaging by block can give a narrower interval than by layout.
  static constexpr size_t k_min_blocks = 3;
  /// The pairs that an undecided case of a suite needs before it tries other layouts. With fewer,
  /// too many cases would be relinked for nothing.
  static constexpr size_t k_pairs_to_suspect_case = 24;
  /// The most layouts that a row tries. Each layout costs a link of both arms.
  static constexpr size_t k_max_relinked_pairs = 96;

  // Operations.

  /// The part of a row's error rate that goes to its operations.
  static constexpr double k_operations_share = 0.2;
  /// An operation's margin, as a multiple of a row's. It is wider because an operation's speed
  /// depends on what ran before it.
  static constexpr double k_margins_for_operation = 3;
  /// An operation is ignored if it changes its row's time by less than this fraction.
  static constexpr double k_least_cost = 0.0002;
  /// The most time and link layouts that a cell may use to get verdicts for its operations.
  static constexpr double k_time_for_operations_s = 20;
  static constexpr size_t k_layouts_for_operation = 12;

  // Turns and lockstep.

  /// Probes are pairs with extra pauses. This fraction of their gap to normal pairs counts as bias.
  /// Eight times the pauses would imply 1/7, but slow tokens allow fewer extra pauses.
  static constexpr double k_bias_in_gap = 0.5;
  /// Discounts about one standard error of that gap, so that noise is seldom taken for bias.
  static constexpr double k_bias_alpha = 0.3;
  /// How many unpaused pairs a thorough cross-check of turns takes. They detect a bias of about 10%
  /// on a noisy machine. Two pairs would often miss even 30%.
  static constexpr size_t k_cross_check_pairs = 6;
  /// If an unpaused pair takes longer than this, the cross-check takes fewer pairs.
  static constexpr double k_dear_pair_s = 2;
  static constexpr size_t k_dear_cross_check_pairs = 4;
  /// A doubt that remains after this many unpaused pairs is taken to be real.
  static constexpr size_t k_pairs_to_lift_doubt = 24;
  /// Pausing normally slows a program by a few percent. A larger factor suggests a lost cache.
  static constexpr double k_max_slowdown = 1.10;
  /// Noise only ever adds time, so a low quantile shows the cost of pausing best.
  static constexpr double k_low_quantile = 0.1;
  /// A process that never waits is idle for less than this share of its time, at start and exit.
  static constexpr double k_max_idle = 0.05;
  /// A shorter launch has too few turns to even out the noise.
  static constexpr double k_min_launch_s = 0.015;
  /// A difference in touched memory below either of these is not expected to show in the time.
  static constexpr double k_min_footprint_bytes = 256 * 1024;
  static constexpr double k_min_footprint_share = 0.02;
  /// Turns and whole launches agree if their effects differ by less than this fraction.
  static constexpr double k_agreement = 1.0 / 3;
  /// This many failures in a row under turns suggest that the arms compete for a lock or a port. An
  /// arm that crashes in one launch of five reaches this count by chance in under 0.2% of runs.
  static constexpr size_t k_failures_to_show_conflict = 4;

  // Bisecting.

  /// The error rate of a step that only guides the search. It can be generous, since entering the
  /// wrong half costs a build and blames no commit.
  static constexpr double k_steering_alpha = 0.01;
  /// The error rate for ruling out a remaining range. A mistake there misses only a second culprit.
  static constexpr double k_clearing_alpha = 0.1;
  /// A remaining range is ruled out once its effect is surely below this part of the total change.
  static constexpr double k_negligible_part = 0.25;
  /// The search takes as few pairs as it can if a pair that loads models takes this long, or if the
  /// user gave their own llama.cpp command line.
  static constexpr double k_dear_loads_s = 20;
  /// A commit that is this much slower may be the reason why later commits time out.
  static constexpr double k_clear_slowdown = 0.1;
};

}  // namespace ablab
