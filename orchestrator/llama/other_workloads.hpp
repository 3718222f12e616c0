#pragma once

#include <optional>

#include "record/experiment.hpp"

// What `review` measures when no case of llama-bench can run a change.

namespace ablab::llama {

/// Requests that run these files; nothing unless a server alone runs all of their code.
std::optional<BenchSpec> server_bench_for(const BenchSpec& asked, const Strings& changed_files);

/// test-backend-ops on the operations that these functions compute; nothing if its source times
/// none of them.
std::optional<BenchSpec> operations_bench_for(const BenchSpec& asked, const Strings& functions,
                                              const std::string& program_source);

}  // namespace ablab::llama
