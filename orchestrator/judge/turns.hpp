#pragma once

#include "judge/doubt.hpp"
#include "judge/estimate.hpp"

// Checks whether taking turns (pausing the arms alternately) distorts a comparison. The main check,
// the "cross-check", compares the result with a few whole (unpaused) launches. It finds only a
// large bias. A small one, such as from reading memory in a different order, can go unnoticed.

namespace ablab {

enum class Trust {
  sound,
  /// There are too few pairs to compare turns with whole launches.
  unchecked,
  /// More whole launches are needed before turns can be believed or given up.
  doubtful,
  unsound,
};

struct Assessment {
  Trust trust = Trust::sound;
  std::string reason;
};

/// Whether unpaused launches must confirm the cell's result. Turns need that, because they pause a
/// program at arbitrary points. Lockstep does not.
bool needs_cross_check(const Evidence& evidence);
/// How many unpaused pairs run first. They show the noise, and any sleeping or use of threads.
size_t opening_pairs(const Evidence& evidence);
/// Why the launches so far rule out turns and lockstep; empty if they do not.
std::string obstacle_to_interleaving(const Run& run, const CellSamples& samples);

Assessment assess_turns(const Evidence& evidence);

/// Withholds the verdict if the cell's turns failed their checks, or have not passed them yet.
Doubts check_turns(const Evidence& evidence);

/// What rules out interleaving before any launch; empty if nothing does.
std::string why_not_interleaved(const Run& run, size_t cell);
/// Whether interleaving is ruled out for the cell, or has been given up.
bool only_whole_launches(const Run& run, size_t cell, const CellSamples& samples);
/// The 95% interval for (delta under turns) - (delta in whole launches). Needs two pairs of each.
std::optional<Interval> bias_of_turns(const Evidence& evidence, Contrast contrast);

/// Whether each launch kept at most one CPU busy on average, within a small tolerance.
bool is_single_threaded(const Run& run, Pairs whole);

/// The times of an arm's repetitions in all these pairs.
std::vector<double> repetition_times(Pairs pairs, size_t arm);

}  // namespace ablab
