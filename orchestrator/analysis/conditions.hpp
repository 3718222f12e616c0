#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Fills in the measuring time, CPU load and steal time. Warns of disturbances: cold starts, other
/// processes, the hypervisor and a changing clock.
void review_conditions(const Run& run, const Samples& samples, Analysis& analysis);

}  // namespace ablab
