#pragma once

#include "platform/machine.hpp"

namespace ablab::ggml {

/// Warns of what would distort timings with this many threads, such as a CPU quota or E-cores.
Warnings review_threads(size_t threads, const CpuPool& cpus, const Machine& machine);

}  // namespace ablab::ggml
