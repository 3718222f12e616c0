#pragma once

#include <optional>

#include "record/experiment.hpp"

// What `review` measures when no case of llama-bench can run a change.

namespace ablab::llama {

/// Returns a llama-server benchmark that exercises the changed files. Returns nothing unless all
/// the changed code is of a kind that only a server runs, such as sampling or chat templates.
std::optional<BenchSpec> server_bench_for(const BenchSpec& asked, const Strings& changed_files);

/// Returns a test-backend-ops benchmark for the operations that `functions` compute. Returns
/// nothing if `program_source`, the source of test-backend-ops, times none of those operations.
std::optional<BenchSpec> operations_bench_for(const BenchSpec& asked, const Strings& functions,
                                              const std::string& program_source);

}  // namespace ablab::llama
