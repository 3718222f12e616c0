#pragma once

#include "llama/programs.hpp"
#include "planner/screening.hpp"

namespace ablab::llama {

/// Roughly compares the first two arms in one short launch each. Returns nothing if the baseline
/// fails.
std::optional<Glance> take_glance(Programs& bench, const Cell& cell, bool baseline_starts,
                                  const fs::path& log);

}  // namespace ablab::llama
