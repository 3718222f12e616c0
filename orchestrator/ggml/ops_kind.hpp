#pragma once

#include "bench/benchmark.hpp"

namespace ablab::ggml {

struct OpsSettings {
  /// A pattern for the cases' parameters.
  std::string filter;
};

/// `kind: test-backend-ops`.
BenchmarkKind backend_ops_kind();

}  // namespace ablab::ggml
