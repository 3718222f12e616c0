#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Ranks the tiers by the baseline's speed, for each test that ran in several tiers. It uses just
/// each cell's first pairs. Those ran round-robin, so under the same machine conditions.
std::vector<Ranking> rank_tiers(const Run& run, const Samples& samples);

}  // namespace ablab
