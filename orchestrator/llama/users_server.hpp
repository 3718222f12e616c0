#pragma once

#include "bench/benchmark.hpp"

// `kind: llama-server` with bench.line. Loading a model is slow, so each launch serves every
// workload, and the workloads are the metrics of one cell.

namespace ablab::llama {

std::vector<Cell> users_server_cells(const Experiment& experiment);
std::unique_ptr<PreparedBenchmark> prepare_users_server(const BenchmarkSetup& setup);

}  // namespace ablab::llama
