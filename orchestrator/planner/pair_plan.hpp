#pragma once

#include "base/random.hpp"
#include "record/run.hpp"
#include "record/samples.hpp"

namespace ablab {

/// How to take one pair.
struct PairPlan {
  size_t cell = 0;
  PairKind kind = PairKind::launches;
  std::vector<size_t> order;
  /// Repetitions per launch, and how many of the first do not count.
  size_t repetitions = 1;
  size_t discarded = 0;
  /// For interleaved arms: each arm's mean time slice, and whether the arms use only one CPU.
  std::vector<double> slices_s;
  bool single_threaded = false;
  bool is_probe = false;
  Random random{0};
  /// See Pair::layout.
  size_t layout = 0;
  /// Whether this is the cell's first pair since the run was started or resumed.
  bool is_first = false;
  /// The metrics that need this pair; empty for all. Only a suite can skip the others.
  std::vector<size_t> metrics;
};

/// The order of the arms in pair number `pair`. Successive pairs rotate a random order, so that
/// every arm takes every position equally often: for example BAC, ACB, CBA, then a new order.
std::vector<size_t> balanced_order(Random random, size_t arms, size_t pair);

PairPlan plan_pair(const Run& run, size_t cell, const CellSamples& samples, PairKind kind,
                   size_t layout = 0, bool is_probe = false);

}  // namespace ablab
