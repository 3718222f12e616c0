#pragma once

#include "record/run.hpp"
#include "record/samples.hpp"

namespace ablab::test {

/// One changed cell for each tier, and the metrics t/s and peak memory.
Run make_run(const Strings& tiers, size_t arms = 2);

/// A pair in which each arm took this long for one token.
Pair make_pair(size_t cell, PairKind kind, const std::vector<double>& times_s);
Pair make_pair(size_t cell, PairKind kind, double baseline_s, double arm_s);

/// A warm-up, then `count` whole pairs whose speed differs by `delta`, in turn `wobble` more and
/// less.
CellSamples steady_samples(size_t cell, size_t count, double delta, double wobble = 0);

}  // namespace ablab::test
