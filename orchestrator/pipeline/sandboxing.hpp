#pragma once

#include "pipeline/stages.hpp"

// Decides what the measured project's code may access in the sandbox. The rules_for_* functions
// return nothing if the sandbox is off. The sandbox protects the user's files and network. It does
// not filter system calls, limit resources, or stop the code from printing false timings.

namespace ablab {

/// Why no sandbox can start here, with the remedy; empty if one can.
std::string sandbox_obstacle();

/// Enables the sandbox if `foreign_code` is not empty. That string describes code that the user may
/// not have written. If the user has turned the sandbox off, this only warns.
void confine_foreign_code(SandboxSpec& sandbox, const std::string& foreign_code,
                          Observer& observer);

/// The existing paths that the experiment names. The sandbox makes these readable.
std::vector<fs::path> named_paths(const Experiment& experiment);
/// Throws Refusal if the project's .ablab.yaml names a path that the user has not let the sandbox
/// read. A project must not be able to widen its own sandbox.
void refuse_projects_paths(const Experiment& experiment);

/// The rules that all builds share. Each build later adds access to its own folder.
std::optional<SandboxRules> rules_for_builds(const Experiment& experiment,
                                             const PipelineContext& context);
/// The rules for an arm's launches. The Variant later adds access to its own folders.
std::optional<SandboxRules> rules_for_launches(const Experiment& experiment, const ArmSpec& arm,
                                               const PipelineContext& context);

/// Chooses the arm's compiler cache. Sandboxed builds get a separate cache for each upstream. To
/// keep a pull request from poisoning that cache, it is writable only when building an unpatched
/// commit of the default branch.
cmake::CompilerCache compiler_cache_for(const PinnedExperiment& pinned, const ArmRecord& arm,
                                        Cache& cache);

}  // namespace ablab
