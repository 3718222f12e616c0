#pragma once

// Checks that the arms did their work, and did it right.

#include "judge/doubt.hpp"
#include "judge/evidence.hpp"

namespace ablab {

/// Counts each arm's failed launches. Failures caused by running the arms at once do not count.
std::vector<size_t> failures_by_arm(const Run& run, const CellSamples& samples);

/// Checks for failed launches, error messages, and differences in exit codes or reported work.
Doubts check_launches(const Evidence& evidence, size_t arm);

/// An arm whose output is wrong in one cell cannot be `better` or `same` in any cell.
Doubts check_output(const Run& run, size_t arm);

/// One doubt for each of the experiment's own checks that is not met.
Doubts check_expectations(const Run& run);

}  // namespace ablab
