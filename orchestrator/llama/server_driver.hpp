#pragma once

#include "bench/driver.hpp"

namespace ablab::llama {

/// `kind: llama-server`.
std::unique_ptr<Driver> make_server_driver(const Bench& bench);

}  // namespace ablab::llama
