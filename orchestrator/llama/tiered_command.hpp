#pragma once

#include "bench/driver.hpp"

namespace ablab::llama {

/// `kind: command` with `tiers`: a program of any ggml project, staged with one CPU module.
std::unique_ptr<Driver> make_tiered_command_driver(const Bench& bench);

}  // namespace ablab::llama
