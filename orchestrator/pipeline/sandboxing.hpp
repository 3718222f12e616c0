#pragma once

#include "pipeline/stages.hpp"

// What the subject's code may use under `sandbox.enabled`. The rules are nothing without it.

namespace ablab {

/// Why no sandbox can start here, with the remedy; empty if one can.
std::string sandbox_obstacle();

/// Enables the sandbox for such code, as Sources::foreign_code() names it, unless the user
/// declines.
void confine_foreign_code(SandboxSpec& sandbox, const std::string& foreign_code,
                          Observer& observer);

/// Those of this machine that the experiment names, and that the sandbox therefore shows.
std::vector<fs::path> named_paths(const Experiment& experiment);
/// Throws Refusal if the sandbox would show a path only because the project's own file names it.
void refuse_projects_paths(const Experiment& experiment);

/// The build adds its own folder.
std::optional<SandboxRules> rules_for_builds(const Experiment& experiment,
                                             const PipelineContext& context);
/// The variant adds its own folders.
std::optional<SandboxRules> rules_for_launches(const Experiment& experiment, const ArmSpec& arm,
                                               const PipelineContext& context);

/// Sandboxed builds have a cache for each upstream, which no other build reads. Only an unchanged
/// commit of that upstream's default branch may write to it.
cmake::CompilerCache compiler_cache_for(const PinnedExperiment& pinned, const ArmRecord& arm,
                                        Cache& cache);

}  // namespace ablab
