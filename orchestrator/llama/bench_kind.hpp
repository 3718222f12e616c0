#pragma once

#include "llama/programs.hpp"

namespace ablab::llama {

BenchmarkKind bench_kind();

/// The benchmark of `kind: llama-bench`, with what a survey needs to know of its programs.
std::unique_ptr<Programs> prepare_bench(const BenchmarkSetup& setup);

}  // namespace ablab::llama
