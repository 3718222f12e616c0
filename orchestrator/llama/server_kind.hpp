#pragma once

#include "bench/benchmark.hpp"

namespace ablab::llama {

/// `kind: llama-server`. Each launch is a fresh server with one timed request, as a drafter keeps
/// state between requests.
BenchmarkKind server_kind();

}  // namespace ablab::llama
