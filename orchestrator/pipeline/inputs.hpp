#pragma once

#include "pipeline/lab.hpp"

namespace ablab {

/// Equal for runs whose samples may be pooled. What only says when to stop does not count.
std::string fingerprint(const Experiment& resolved, const Run& run);

/// Writes experiment.yaml and the patch files that it names, and returns what it wrote.
Experiment store_experiment(Experiment resolved, const fs::path& folder);

/// Writes what a result needs in order to run again: experiment.yaml, the patch files that it
/// names, the effective diff of each arm, and what is on no remote.
void store_inputs(Lab& lab, const fs::path& folder);

/// For Run::argument_files: scripts, draft models and data. A file that has changed in the last
/// `unchanged_s` is the benchmark's output.
Options digest_argument_files(const Lab& lab, double unchanged_s);

}  // namespace ablab
