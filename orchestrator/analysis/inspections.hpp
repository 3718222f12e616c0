#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Warns if the profiles show that the changed code ran in none of the rows.
Warnings warn_of_code_not_run(const Run& run);

/// Adds the output check and the profile to a row.
void add_inspection(const Run& run, const CellSamples& samples, Row& row);

/// Warns if a row's difference lies mostly in unchanged functions. The cause is then probably where
/// the linker placed the code. Applies only to arms that cannot be relinked to test that.
void warn_of_unchanged_functions(const Run& run, const Row& row, Warnings& warnings);

}  // namespace ablab
