#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// For a server: fills in each row's draft acceptance and the token at which the arms' output
/// diverges. Warns if the acceptance drifts over the run.
void review_generation(const Run& run, const Samples& samples, Analysis& analysis);

}  // namespace ablab
