#pragma once

#include "pipeline/stages.hpp"

// What a result keeps of its inputs, so that it can be run again and resumed.

namespace ablab {

/// Visits every argument, variable value and path that may contain placeholders.
void for_each_launch_text(Experiment& experiment, const std::function<void(std::string&)>& visit);

/// Finds the absolute paths in `text` that exist. A path may be the whole text, the value after =,
/// an item of a list, or a word of a shell command.
std::vector<fs::path> paths_in(const std::string& text);

/// Expands {experiment} and removes credentials from URLs, so that the experiment can be stored in
/// another folder and shared.
Experiment portable(Experiment experiment);

/// Writes experiment.yaml and the patch files that it names, and returns what it wrote.
Experiment store_experiment(Experiment resolved, const fs::path& folder);

/// Writes what a result needs in order to run again: experiment.yaml, the patch files that it
/// names, the effective diff of each arm, and the local commits and edits that no git remote has.
[[nodiscard]] RunInputs store_inputs(const PinnedExperiment& pinned, const fs::path& folder);

/// The files that the arguments name: scripts, draft models and data.
std::vector<fs::path> argument_files(const Experiment& resolved);

/// Computes Run::argument_files. A file that was modified in the last `unchanged_s` seconds is
/// taken to be the benchmark's output, and is left out.
Options digest_argument_files(const Experiment& resolved, const Cache& cache, double unchanged_s);

}  // namespace ablab
