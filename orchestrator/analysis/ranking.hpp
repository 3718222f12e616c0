#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Ranks the baseline's tiers in each test that has several. It uses only the first whole
/// launches, which go round all cells in step, so that the tiers met the same conditions.
std::vector<Ranking> rank_tiers(const Run& run, const Samples& samples);

}  // namespace ablab
