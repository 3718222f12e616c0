#pragma once

#include "judge/doubt.hpp"
#include "judge/estimate.hpp"

// The ways in which turns can lie, and how each is caught.

namespace ablab {

enum class Trust {
  sound,
  /// There are too few pairs to compare the schedules.
  unchecked,
  /// More whole launches are needed before turns can be believed or given up.
  doubtful,
  unsound,
};

struct Assessment {
  Trust trust = Trust::sound;
  std::string reason;
};

/// Turns pause a program blindly, so whole launches must vouch for them. Lockstep needs none.
bool needs_cross_check(const Evidence& evidence);
/// Whole pairs that come first, to learn the noise and whether the program sleeps or uses threads.
size_t opening_pairs(const Evidence& evidence);
/// What a launch has shown that rules out turns and lockstep; empty if nothing does.
std::string obstacle_to_interleaving(const Run& run, const CellSamples& samples);

Assessment assess_turns(const Evidence& evidence);

/// Turns that failed their guards, or have not passed them yet, give no verdict.
Doubts check_turns(const Evidence& evidence);

/// What rules out interleaving before any launch; empty if nothing does.
std::string why_not_interleaved(const Run& run, size_t cell);
/// Whether that is ruled out for the cell, or has been given up.
bool only_whole_launches(const Run& run, size_t cell, const CellSamples& samples);
/// The range of turns' delta less the whole launches', at 95%. Needs two pairs of each.
std::optional<Interval> bias_of_turns(const Evidence& evidence, Contrast contrast);

/// Whether one CPU would have cost none of these launches a noticeable part of the margin.
bool is_single_threaded(const Run& run, Pairs whole);

/// The times of an arm's repetitions in all these pairs.
std::vector<double> repetition_times(Pairs pairs, size_t arm);

}  // namespace ablab
