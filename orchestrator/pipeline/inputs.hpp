#pragma once

#include "pipeline/stages.hpp"

// Stores an experiment's inputs with its result, so that the run can be repeated or resumed.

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

/// Writes the files needed to repeat the run: experiment.yaml, its patch files and each arm's diff.
/// Commits and edits that exist only on this machine are saved as patches too.
[[nodiscard]] RunInputs store_inputs(const PinnedExperiment& pinned, const fs::path& folder);

/// The files that the arguments name: scripts, draft models and data.
std::vector<fs::path> argument_files(const Experiment& resolved);

/// Hashes the files that the arguments name. Skips a file that was modified in the last
/// `unchanged_s` seconds, since the benchmark itself probably wrote that file.
Options digest_argument_files(const Experiment& resolved, const Cache& cache, double unchanged_s);

}  // namespace ablab
