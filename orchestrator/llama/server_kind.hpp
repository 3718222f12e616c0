#pragma once

#include "bench/benchmark.hpp"

namespace ablab::llama {

/// `kind: llama-server`. Each launch starts a fresh server and times one request. In lockstep it
/// times several, except with speculative decoding, which learns from earlier requests.
BenchmarkKind server_kind();

}  // namespace ablab::llama
