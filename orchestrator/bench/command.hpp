#pragma once

#include "bench/benchmark.hpp"

namespace ablab {

/// `kind: command`: any program, timed by ablab or read from its output.
BenchmarkKind command_kind();

}  // namespace ablab
