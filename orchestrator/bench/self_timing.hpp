#pragma once

#include "bench/launch_traces.hpp"

namespace ablab {

/// Throws Refusal if an arm prints its own timings, and suggests the option that reads them. Such a
/// program may run for a fixed time or choose its own number of repetitions, so slower code can
/// finish sooner. A score without a unit is not recognised.
void refuse_self_timing(const BenchmarkSetup& setup, LaunchTraces& traces, const Options& params);

}  // namespace ablab
