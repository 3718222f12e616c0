#pragma once

#include "pipeline/stages.hpp"

// The proof that arms differ only as declared.

namespace ablab {

/// Throws Refusal for a user's option that CMake ignored in every arm, and warns of one that only
/// some arms ignored.
Warnings check_options_were_used(const MatrixEntryBuilds& entry);

/// Before compiling: adds what differs between the arms' configurations to the run. Throws Refusal
/// for a difference that is neither declared nor `implied`. Across commits it warns instead, and
/// adds the differing options to build.allow, so that the stored experiment runs again.
Warnings compare_configurations(const MatrixEntryBuilds& entry, PipelineState& state);

/// After building: a digest of what an arm runs in a tier.
Identity identify(const PreparedArm& arm, const std::string& tier, const Cache& cache);
/// The files and functions that differ from the baseline's, which takes a disassembly of each.
std::vector<FileChange> list_changed_code(const MatrixEntryBuilds& entry,
                                          const PreparedBenchmark& benchmark, const Cache& cache);

}  // namespace ablab
