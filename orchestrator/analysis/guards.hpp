#pragma once

#include "analysis/estimate.hpp"

// The ways in which turns can lie, and how each is caught. See docs/method.md.

namespace ablab {

/// The whole pairs that a cross-check takes where it must be thorough.
constexpr size_t k_cross_check_pairs = 6;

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

/// Whole pairs that come first, to learn the noise and whether the program sleeps or uses threads.
size_t opening_pairs(const MeasuredCell& measured);
/// Those without which turns give no verdict.
size_t cross_check_pairs(const MeasuredCell& measured);

/// What the first pair shows that rules out even trying turns; empty if nothing does.
std::string obstacle_to_turns(const Run& run, const CellSamples& samples);

Assessment assess_turns(const MeasuredCell& measured);

/// Whether turns are ruled out for the cell, or have been given up.
bool only_whole_launches(const Run& run, size_t cell, const CellSamples& samples);
/// Whether the cell's rows come from its turns.
bool uses_turns(const CellSamples& samples);
/// The pairs as built that the cell's rows come from.
Pairs deciding_pairs(const CellSamples& samples);

/// The range of turns' delta less the whole launches', at 95%. Needs two pairs of each.
std::optional<Interval> bias_of_turns(const MeasuredCell& measured, Contrast contrast);

/// Whether one CPU would have cost none of these launches a noticeable part of the margin.
bool is_single_threaded(const Run& run, Pairs whole);

/// The times of an arm's repetitions in all these pairs.
std::vector<double> repetition_times(Pairs pairs, size_t arm);

}  // namespace ablab
