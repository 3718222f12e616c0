#pragma once

#include "bench/benchmark.hpp"

namespace ablab::llama {

/// `kind: llama-server`. Each launch starts a fresh server and times one request. In lockstep, the
/// arms' servers take turns to answer several requests.
BenchmarkKind server_kind();

}  // namespace ablab::llama
