#pragma once

#include "llama/programs.hpp"

namespace ablab::llama {

BenchmarkKind bench_kind();

/// Prepares `kind: llama-bench`. Returns it as Programs, which survey_cases() needs.
std::unique_ptr<Programs> prepare_bench(const BenchmarkSetup& setup);

}  // namespace ablab::llama
