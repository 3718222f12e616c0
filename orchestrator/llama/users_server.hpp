#pragma once

#include "bench/benchmark.hpp"

// `kind: llama-server` with the user's own command line (bench.line). Loading a model is slow, so
// one launch serves all workloads. There is a single cell, with metrics for each workload.

namespace ablab::llama {

std::vector<Cell> users_server_cells(const Experiment& experiment);
std::unique_ptr<PreparedBenchmark> prepare_users_server(const BenchmarkSetup& setup);

}  // namespace ablab::llama
