#pragma once

#include "bench/driver.hpp"

namespace ablab {

/// Gives an arm with a check's patches on it. It is built only if `built` asks for that, and then
/// throws BuildError if it does not compile.
using PatchArm = std::function<Arm(size_t arm, const std::vector<Change>& patches, bool built)>;

/// Runs each check in every arm, and in every tier where it asks for that, and adds the records to
/// the run. Throws only if a check cannot be started at all.
void run_checks(const Bench& bench, const Driver& driver, const PatchArm& patch_arm,
                const fs::path& scratch, const fs::path& log, Run& run);

}  // namespace ablab
