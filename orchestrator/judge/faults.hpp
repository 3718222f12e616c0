#pragma once

// Checks that the arms did their work, and did it right.

#include "judge/doubt.hpp"
#include "judge/evidence.hpp"

namespace ablab {

/// By arm. The failures of arms that cannot run at the same time are left out.
std::vector<size_t> failures_by_arm(const Run& run, const CellSamples& samples);

/// Failed launches, error messages, exit codes, and the work that the benchmark reports.
Doubts check_launches(const Evidence& evidence, size_t arm);

/// An arm whose output is wrong in one cell wins in none.
Doubts check_output(const Run& run, size_t arm);

/// One for each of the experiment's own checks that is not met.
Doubts check_expectations(const Run& run);

}  // namespace ablab
