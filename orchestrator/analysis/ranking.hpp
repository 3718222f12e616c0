#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Ranks the baseline's tiers in each test that has several. It uses only the first pairs, which
/// all cells take round-robin, so that the tiers met the same conditions.
std::vector<Ranking> rank_tiers(const Run& run, const Samples& samples);

}  // namespace ablab
