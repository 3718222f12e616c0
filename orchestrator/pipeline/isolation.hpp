#pragma once

#include "bench/driver.hpp"

// The proof that arms differ only as declared.

namespace ablab {

/// Throws Refusal for a user's option that CMake ignored in every arm.
void check_options_were_used(const Bench& bench, Run& run);

/// Before compiling: compares the arms' configurations, and adds what differs to the run.
/// Returns the differences that nothing declares and that are not `implied`, each as a clause.
Strings compare_configurations(const Bench& bench, const Driver& driver, const Strings& implied,
                               Run& run);

/// After building: fills in the cells' identities.
void identify_code(const Bench& bench, const Driver& driver, Run& run);
/// Lists the files and functions that differ, which takes a disassembly of each.
void list_changed_code(const Bench& bench, const Driver& driver, Run& run);

}  // namespace ablab
