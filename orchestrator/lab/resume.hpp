#pragma once

#include "store/result.hpp"

// Which stored run --resume continues, and whether it may.

namespace ablab {

/// The newest run with this one's fingerprint. Throws Refusal if only the name matches, and
/// InputError if nothing does.
ResultFolder find_run_to_resume(const Run& run, const fs::path& results);

/// Throws InputError if cells are open and the new budget is spent already.
void expect_more_to_do(const ResultFolder& earlier, const MeasureSpec& measure);

/// Throws Refusal if the machine, a model or a program has changed.
void expect_same_conditions(const Run& earlier, const Run& run);

}  // namespace ablab
