#pragma once

#include "search/search.hpp"

// Drives the real search, planner and stopping rules over a made-up history.

namespace ablab::test {

struct MadeUpHistory {
  /// After the good one.
  size_t commits = 256;
  /// The part of the speed that the commit at a place costs; below zero for a gain.
  std::map<size_t, double> costs;
  /// As a multiple of the recorded noise.
  double noise = 1;
  std::set<size_t> broken;
  /// The steps, counted from 0, that see the history mirrored and so take the wrong half.
  std::set<size_t> misled_steps;
  /// Empty for commits that are all alike.
  std::vector<Candidate> candidates;
  /// If set, the schedule is `auto`, and turns have this fraction of the noise. In every third step
  /// they lie, as pausing slows the newest commit by a third.
  std::optional<double> turns_noise;
  /// If set, it is a user's server line with four metrics, of which the costs touch the first, and
  /// each load has normal noise with this standard deviation.
  std::optional<double> load_noise;
  /// From this load on, the machine loses this part of its speed.
  size_t slow_from_load = 0;
  double slowdown = 0;
  /// Those that have no release.
  std::set<size_t> missing;
};

struct SimulatedSearch {
  BisectStatus status = BisectStatus::undecided;
  std::vector<Finding> findings;
  std::vector<BisectStep> steps;
  std::set<size_t> built;
  /// With one more for each revert.
  size_t builds = 0;
  size_t launches = 0;
};

SimulatedSearch simulate_search(const MadeUpHistory& history, uint64_t seed);

/// A server that loses `cost` at a random one of 750 builds. The slowdown begins at a random load
/// between the ends and the confirmation.
MadeUpHistory server_history(double cost, double noise, double slowdown, uint64_t seed);

/// The rival: one launch of each commit, judged against the midpoint of the ends' single launches.
size_t simulate_plain_bisection(const MadeUpHistory& history, uint64_t seed);

}  // namespace ablab::test
