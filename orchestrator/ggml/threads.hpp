#pragma once

#include "platform/machine.hpp"

namespace ablab::ggml {

/// What stands in the way of running a model with so many threads on these CPUs.
Warnings review_threads(size_t threads, const CpuPool& cpus, const Machine& machine);

}  // namespace ablab::ggml
