#pragma once

#include "pipeline/stages.hpp"

// Checks that the arms differ only in the ways that the experiment declares.

namespace ablab {

/// Throws Refusal if CMake ignored one of the user's options in every arm. Returns a warning for
/// each option that only some arms ignored.
Warnings check_options_were_used(const MatrixEntryBuilds& entry);

struct ConfigurationDifferences {
  std::vector<BuildDifference> differences;
  Strings undeclared_options;
  Warnings warnings;
};

/// Compares the arms' CMake configurations before compiling. Throws Refusal for a difference that
/// the experiment's own settings do not explain. A bisection gets a warning instead.
ConfigurationDifferences compare_configurations(const MatrixEntryBuilds& entry,
                                                const PinnedExperiment& pinned);

/// Returns digests of the files that a built arm loads in a tier, and of the arm's settings.
Identity identify(const PreparedArm& arm, const std::string& tier, const Cache& cache);
/// Lists the files and functions that differ from the baseline's. It disassembles changed binaries.
std::vector<FileChange> list_changed_code(const MatrixEntryBuilds& entry, const Findings& findings,
                                          const Cache& cache);

}  // namespace ablab
