#pragma once

#include "bench/benchmark.hpp"

namespace ablab::ggml {

/// `kind: test-backend-ops`.
BenchmarkKind backend_ops_kind();

}  // namespace ablab::ggml
