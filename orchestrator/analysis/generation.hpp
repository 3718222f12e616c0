#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// For a server: fills in the rows' draft acceptance and where their tokens diverge, and warns of
/// that and of an acceptance that drifts.
void review_generation(const Run& run, const Samples& samples, Analysis& analysis);

}  // namespace ablab
