#pragma once

// Every threshold that a verdict, or the decision to stop measuring, depends on. Sizes of effects
// and spreads are log ratios. The thresholds that the user can set are in MeasureSpec.

#include <cstddef>

namespace ablab {

struct Policy {
  // Error rates.

  /// The share of tables that may hold a false verdict. Informational intervals use this rate too.
  static constexpr double k_alpha = 0.05;
  /// For hints that only direct the measuring. It is strict, as they are tested after every pair.
  static constexpr double k_hint_alpha = 0.02;
  /// For findings that settle a check for good, which must almost never happen by chance.
  static constexpr double k_proof_alpha = 0.001;
  /// A suspicion costs only a few more pairs, so it may often be wrong.
  static constexpr double k_suspicion_alpha = 0.2;
  /// The side metrics' share of the error rate. They vary little, so a small share is enough.
  static constexpr double k_side_share = 0.1;
  /// A control's weight when the error rate is split; a changed row has 1. Controls need less
  /// precision.
  static constexpr double k_control_weight = 0.25;
  /// The part of a row's error rate that its final interval may use. The rest makes up for stopping
  /// when the variance happens to look small, and is set by simulation.
  static constexpr double k_final_share = 0.4;
  /// The most degrees of freedom that a cell may borrow from the others, however many pairs they
  /// have. More would be unsafe, as the standard deviations of cells differ by a factor of about
  /// 1.5.
  static constexpr double k_max_shared_freedom = 4;

  // Large effects.

  /// An effect of this many margins is large: too large to be an artefact of the method.
  static constexpr double k_margins_in_large_effect = 10;
  /// A large effect needs no more pairs than this for a verdict. Two can agree by luck.
  static constexpr size_t k_pairs_to_decide_large_effect = 3;
  /// A large effect stops after this many pairs, as its second digit hardly matters.
  static constexpr size_t k_pairs_to_size_large_effect = 24;
  /// The log of 1.6. A link layout alone is not expected to change the speed by so large a factor.
  static constexpr double k_huge_effect = 0.47;

  // Stopping.

  /// A delta is precise when its half-width is this part of it, or within the margin.
  static constexpr double k_precise_part = 0.2;
  /// After this long, a precise but undecided row continues only if its verdict is in reach.
  static constexpr double k_time_for_close_call_s = 60;
  /// A verdict is in reach if this many times the pairs would give it.
  static constexpr size_t k_reach = 3;
  /// `better` and `same` must rule out that this share of the launches goes wrong, which takes 48
  /// pairs for one row and more in a table. If launches are too slow for that, the report says what
  /// share could not be ruled out.
  static constexpr double k_bad_launch_rate = 0.1;
  /// The chance of missing every bad launch may be this fraction of the row's error rate.
  static constexpr double k_bad_launch_share = 0.15;
  static constexpr double k_time_to_show_bad_launches_s = 20;
  /// A gain of this size remains a gain even if one launch in ten takes three times as long.
  static constexpr double k_gain_to_outweigh_bad_launches = 0.25;
  /// The fewest pairs that give an interval. A row that can have no verdict gets only this many.
  static constexpr size_t k_pairs_for_interval = 2;

  // Link layouts.

  /// The layouts of a block put each function at every place in a cache line once, so alignment
  /// cancels in the block's mean.
  static constexpr size_t k_layouts_in_block = 4;
  /// With fewer blocks, the interval over blocks is never narrower than that over layouts.
  static constexpr size_t k_min_blocks = 3;
  /// The pairs that an undecided case of a suite needs before it tries other layouts. With fewer,
  /// too many cases would be relinked for nothing.
  static constexpr size_t k_pairs_to_suspect_case = 24;
  /// The most layouts that a row tries. Each layout costs a link of both arms.
  static constexpr size_t k_max_relinked_pairs = 96;

  // Operations.

  /// The part of a row's error rate that goes to its operations.
  static constexpr double k_operations_share = 0.2;
  /// An operation's speed depends on what ran before it, so it has this many times a row's margin.
  static constexpr double k_margins_for_operation = 3;
  /// An operation that moves its row by less than this gets no extra time and is not reported.
  static constexpr double k_least_cost = 0.0002;
  /// The limits on a cell's time and on its other layouts, for deciding operations that look moved.
  static constexpr double k_time_for_operations_s = 20;
  static constexpr size_t k_layouts_for_operation = 12;

  // Turns and lockstep.

  /// The fraction of the gap between probes and other pairs that is taken as bias. With eight times
  /// the pauses it would be 1/7, but long tokens leave room for fewer extra pauses.
  static constexpr double k_bias_in_gap = 0.5;
  /// Only the gap beyond about one standard error counts, so unbiased rows widen little.
  static constexpr double k_bias_alpha = 0.3;
  /// The whole pairs of a thorough cross-check, which resolve about ±10% on a noisy machine. Two
  /// pairs would often miss even a bias of 30%.
  static constexpr size_t k_cross_check_pairs = 6;
  /// Whole pairs that take longer than this are expensive, so the cross-check takes fewer of them.
  static constexpr double k_dear_pair_s = 2;
  static constexpr size_t k_dear_cross_check_pairs = 4;
  /// A doubt that remains after this many whole pairs is taken to be real.
  static constexpr size_t k_pairs_to_lift_doubt = 24;
  /// Pausing normally slows a program by a few percent. A larger factor suggests a lost cache.
  static constexpr double k_max_slowdown = 1.10;
  /// Noise only ever adds time, so a low quantile shows the cost of pausing best.
  static constexpr double k_low_quantile = 0.1;
  /// A process that only computes is idle for less than this share, while it starts and ends.
  static constexpr double k_max_idle = 0.05;
  /// A shorter launch has too few turns to even out the noise.
  static constexpr double k_min_launch_s = 0.015;
  /// A difference in touched memory below either of these is not expected to show in the time.
  static constexpr double k_min_footprint_bytes = 256 * 1024;
  static constexpr double k_min_footprint_share = 0.02;
  /// Turns and whole launches agree if their effects differ by less than this fraction.
  static constexpr double k_agreement = 1.0 / 3;
  /// This many failures in a row under turns mean that the arms share something, such as a lock or
  /// a port. An arm that crashes one time in five by itself does that in under 0.2% of runs.
  static constexpr size_t k_failures_to_show_conflict = 4;

  // Bisecting.

  /// The error rate of a step that only guides the search. It can be generous, since entering the
  /// wrong half costs a build and blames no commit.
  static constexpr double k_steering_alpha = 0.01;
  /// The error rate for ruling out a remaining range. A mistake there misses only a second culprit.
  static constexpr double k_clearing_alpha = 0.1;
  /// A remaining range is cleared when it cannot hold this part of the whole difference.
  static constexpr double k_negligible_part = 0.25;
  /// If a pair that loads models takes this long, the search takes as few pairs as it can. It does
  /// the same for a user's own command line.
  static constexpr double k_dear_loads_s = 20;
  /// A slowdown beyond this may be what pushes later commits over the timeout.
  static constexpr double k_clear_slowdown = 0.1;
};

}  // namespace ablab
