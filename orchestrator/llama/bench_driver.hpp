#pragma once

#include "bench/driver.hpp"

namespace ablab::llama {

/// `kind: llama-bench`.
std::unique_ptr<Driver> make_bench_driver(const Bench& bench);

}  // namespace ablab::llama
