#pragma once

#include "bench/benchmark.hpp"

namespace ablab::llama {

/// `kind: llama-server`. Each launch is a fresh server. It gets one timed request, or several in
/// lockstep unless it uses speculative decoding, whose drafter keeps state between requests.
BenchmarkKind server_kind();

}  // namespace ablab::llama
