#pragma once

#include "bench/driver.hpp"

namespace ablab::llama {

/// The smallest build of llama-bench that downloads nothing, with a module for each CPU variant
/// if every tree has them and no option rules them out. It is the same for all arms.
Recipe make_recipe(const Experiment& experiment, const std::vector<Arm>& arms);

}  // namespace ablab::llama
