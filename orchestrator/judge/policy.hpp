#pragma once

// Every threshold that a verdict, or the decision to stop measuring, depends on. Sizes of effects
// and spreads are log ratios, and the user's own are in MeasureSpec.

#include <cstddef>

namespace ablab {

struct Policy {
  // Error rates.

  /// The share of tables that may hold a false verdict. Figures that only inform use it too.
  static constexpr double k_alpha = 0.05;
  /// A hint that only directs the measuring is asked for after every pair, so it is stricter.
  static constexpr double k_hint_alpha = 0.02;
  /// What ends a check for good must almost never happen by chance.
  static constexpr double k_proof_alpha = 0.001;
  /// A suspicion costs only a few more pairs, so it may often be wrong.
  static constexpr double k_suspicion_alpha = 0.2;
  /// Side metrics vary little, so they can do with a small part of the error rate.
  static constexpr double k_side_share = 0.1;
  /// A control needs no narrow interval. This is its weight beside a changed row's 1.
  static constexpr double k_control_weight = 0.25;
  /// The part of a row's error rate that its final interval may use. The rest makes up for stopping
  /// when the variance happens to look small, and is set by simulation.
  static constexpr double k_final_share = 0.4;
  /// Cells of one table differ in their standard deviation by a factor of about 1.5. What the
  /// others know is then worth no more degrees of freedom than this, however many pairs they have.
  static constexpr double k_max_shared_freedom = 4;

  // Large effects.

  /// An effect of this many margins is large: no slip of the method makes it from nothing.
  static constexpr double k_margins_in_large_effect = 10;
  /// A large effect needs no more pairs than this for a verdict. Two can agree by luck.
  static constexpr size_t k_pairs_to_decide_large_effect = 3;
  /// Nobody waits for the second digit of a large effect.
  static constexpr size_t k_pairs_to_size_large_effect = 24;
  /// A factor of 1.6. The worst luck of a link layout that was measured is 1.56.
  static constexpr double k_huge_effect = 0.47;

  // Stopping.

  /// A delta is precise when its half-width is this part of it, or within the margin.
  static constexpr double k_precise_part = 0.2;
  /// A precise row that has had this long goes on only if its verdict is in reach.
  static constexpr double k_time_for_close_call_s = 60;
  /// A verdict is in reach if this many times the pairs would give it.
  static constexpr size_t k_reach = 3;
  /// A win must exclude that this share of the launches goes wrong, which takes 48 pairs in one row
  /// and more in a table. Where launches are dear, the report names the share that was not
  /// excluded.
  static constexpr double k_bad_launch_rate = 0.1;
  /// The part of a row's error rate for missing them all.
  static constexpr double k_bad_launch_share = 0.15;
  static constexpr double k_time_to_show_bad_launches_s = 20;
  /// This gain survives a launch in ten that takes three times as long.
  static constexpr double k_gain_to_outweigh_bad_launches = 0.25;
  /// The least pairs that give an interval, and all that a row gets if it can have no verdict.
  static constexpr size_t k_pairs_for_interval = 2;

  // Link layouts.

  /// The layouts of a block put each function at every place in a cache line once, so alignment
  /// cancels in the block's mean.
  static constexpr size_t k_layouts_in_block = 4;
  /// With fewer blocks, their own interval is never the narrower.
  static constexpr size_t k_min_blocks = 3;
  /// With fewer, too many cases of a suite would be linked again for nothing.
  static constexpr size_t k_pairs_to_suspect_case = 24;
  /// Each layout costs a link of both arms.
  static constexpr size_t k_max_relinked_pairs = 96;

  // Operations.

  /// The part of a row's error rate that goes to its operations.
  static constexpr double k_operations_share = 0.2;
  /// An operation's speed depends on what ran before it, so it has this many times a row's margin.
  static constexpr double k_margins_for_operation = 3;
  /// One that moves its row by less than this gets no time of its own, and reports leave it out.
  static constexpr double k_least_cost = 0.0002;
  /// A cell is given this long for operations that look moved, and this many other layouts.
  static constexpr double k_time_for_operations_s = 20;
  static constexpr size_t k_layouts_for_operation = 12;

  // Turns and lockstep.

  /// Probes pause up to eight times as often, and their gap to the other pairs is then seven times
  /// the bias. Long tokens leave less room, so the bias is taken to be this part of the gap.
  static constexpr double k_bias_in_gap = 0.5;
  /// Only what the gap has beyond about a standard error counts, which costs sound rows little.
  static constexpr double k_bias_alpha = 0.3;
  /// The whole pairs of a thorough cross-check, which resolve about ±10% on a noisy machine. With
  /// two, turns that lie by 30% gave a false verdict in a quarter of simulated tables.
  static constexpr size_t k_cross_check_pairs = 6;
  /// Pairs that take longer than this are taken as sparingly as the guards allow.
  static constexpr double k_dear_pair_s = 2;
  static constexpr size_t k_dear_cross_check_pairs = 4;
  /// A doubt that this many whole pairs have not lifted is taken as a fault.
  static constexpr size_t k_pairs_to_lift_doubt = 24;
  /// Pausing costs a sound program a few percent. More is a sign of a lost cache.
  static constexpr double k_max_slowdown = 1.10;
  /// Noise only ever adds time, so a low quantile shows the cost of pausing best.
  static constexpr double k_low_quantile = 0.1;
  /// Starting and ending a process that only computes idles for less than this share.
  static constexpr double k_max_idle = 0.05;
  /// A shorter launch has too few turns to even out the noise.
  static constexpr double k_min_launch_s = 0.015;
  /// A difference in footprint below both of these is not expected to show in the time.
  static constexpr double k_min_footprint_bytes = 256 * 1024;
  static constexpr double k_min_footprint_share = 0.02;
  /// The schedules agree on an effect that they read within this part of each other.
  static constexpr double k_agreement = 1.0 / 3;
  /// Arms that share a lock or a port fail in every pair under turns. An arm that crashes by itself
  /// one time in five does so this often in a row in under 0.2% of runs.
  static constexpr size_t k_failures_to_show_conflict = 4;

  // Bisecting.

  /// A step that only guides the search can be generous, since a wrong half costs a build and
  /// blames no commit.
  static constexpr double k_steering_alpha = 0.01;
  /// Clearing a range wrongly misses only a second culprit.
  static constexpr double k_clearing_alpha = 0.1;
  /// A remaining range is cleared when it cannot hold this part of the whole difference.
  static constexpr double k_negligible_part = 0.25;
  /// A pair that takes this long to load its models is taken as sparingly as a user's own line's.
  static constexpr double k_dear_loads_s = 20;
  /// A slowdown beyond this may be what pushes later commits over the timeout.
  static constexpr double k_clear_slowdown = 0.1;
};

}  // namespace ablab
