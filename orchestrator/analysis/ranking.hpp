#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Ranks the tiers by the baseline's speed, for each test that ran in several tiers. Only the first
/// pairs count: cells take those round-robin, so all tiers met the same conditions.
std::vector<Ranking> rank_tiers(const Run& run, const Samples& samples);

}  // namespace ablab
