#pragma once

#include "bench/launch_traces.hpp"

namespace ablab {

/// A program that times itself may run for a fixed time, or choose how often it repeats its work,
/// so that slower code ends sooner. Throws Refusal if an arm's output has such figures, with the
/// option that reads them.
void refuse_self_timing(const BenchmarkSetup& setup, LaunchTraces& traces, const Options& params);

}  // namespace ablab
