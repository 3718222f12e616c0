#pragma once

#include "bench/driver.hpp"

// The proof that arms differ only as declared.

namespace ablab {

/// Before compiling: compares the arms' configurations, and adds what differs to the run.
/// Throws Refusal for an undeclared difference, or for a user's option that CMake ignored.
void check_configurations(const Bench& bench, const Driver& driver, Run& run);

/// After building: fills in the cells' identities, and lists the files and functions that differ.
void compare_code(const Bench& bench, const Driver& driver, Run& run);

}  // namespace ablab
