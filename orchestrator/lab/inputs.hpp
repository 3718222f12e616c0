#pragma once

#include "os/files.hpp"
#include "record/run.hpp"

namespace ablab {

/// Equal for runs whose samples may be pooled. What only says when to stop does not count.
std::string fingerprint(const Experiment& resolved, const Run& run);

/// Writes what a result needs in order to run again: experiment.yaml, the patch files that it
/// names, and the effective diff of each arm.
void store_inputs(Experiment resolved, const Run& run, const fs::path& folder);

}  // namespace ablab
