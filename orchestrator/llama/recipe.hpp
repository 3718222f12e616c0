#pragma once

#include "bench/driver.hpp"

namespace ablab::llama {

/// The smallest build of the benchmark that downloads nothing, with the backends that are named,
/// and with a module for each CPU variant if every tree has them.
Recipe make_recipe(const Experiment& experiment, const std::vector<Arm>& arms);

}  // namespace ablab::llama
