#pragma once

#include "pipeline/stages.hpp"

// The proof that arms differ only as declared.

namespace ablab {

/// Throws Refusal for a user's option that CMake ignored in every arm, and warns of one that only
/// some arms ignored.
Warnings check_options_were_used(const MatrixEntryBuilds& entry);

struct ConfigurationDifferences {
  std::vector<BuildDifference> differences;
  Strings undeclared_options;
  Warnings warnings;
};

/// Before compiling. Throws Refusal for a difference that is neither declared nor implied, but
/// across commits it warns instead.
ConfigurationDifferences compare_configurations(const MatrixEntryBuilds& entry,
                                                const PinnedExperiment& pinned);

/// After building: a digest of what an arm runs in a tier.
Identity identify(const PreparedArm& arm, const std::string& tier, const Cache& cache);
/// The files and functions that differ from the baseline's, which takes a disassembly of each.
std::vector<FileChange> list_changed_code(const MatrixEntryBuilds& entry, const Findings& findings,
                                          const Cache& cache);

}  // namespace ablab
