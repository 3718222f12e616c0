#pragma once

#include "pipeline/stages.hpp"

// What a result keeps of its inputs, so that it can be run again and resumed.

namespace ablab {

/// Visits the arguments, variables and paths in which placeholders may stand.
void for_each_launch_text(Experiment& experiment, const std::function<void(std::string&)>& visit);

/// The absolute paths that exist and are the whole text, its value after =, an item of a list, or a
/// word of a shell's line.
std::vector<fs::path> paths_in(const std::string& text);

/// With {experiment} spelt out and no credentials in URLs, so that it can be stored in another
/// folder and passed on.
Experiment portable(Experiment experiment);

/// Writes experiment.yaml and the patch files that it names, and returns what it wrote.
Experiment store_experiment(Experiment resolved, const fs::path& folder);

/// Writes what a result needs in order to run again: experiment.yaml, the patch files that it
/// names, the effective diff of each arm, and the local commits and edits that no git remote has.
[[nodiscard]] RunInputs store_inputs(const PinnedExperiment& pinned, const fs::path& folder);

/// The files that the arguments name: scripts, draft models and data.
std::vector<fs::path> argument_files(const Experiment& resolved);

/// For Run::argument_files. A file that has changed in the last
/// `unchanged_s` is the benchmark's output.
Options digest_argument_files(const Experiment& resolved, const Cache& cache, double unchanged_s);

}  // namespace ablab
