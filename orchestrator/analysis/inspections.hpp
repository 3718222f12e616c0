#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// For a change that no profile saw running, in any row that could tell.
Warnings warn_of_code_not_run(const Run& run);

/// Gives a row its output and its profile.
void add_inspection(const Run& run, const CellSamples& samples, Row& row);

/// For a row whose layouts cannot be varied, where the profile is the only sign of their luck.
void warn_of_unchanged_functions(const Run& run, const Row& row, Warnings& warnings);

}  // namespace ablab
