#pragma once

#include "record/run.hpp"

namespace ablab {

/// The expectation that a check's runs do not meet, as a clause; empty if they meet all.
std::string judge_check(const CheckSpec& check, const std::vector<CheckRun>& runs,
                        const std::vector<ArmRecord>& arms);

}  // namespace ablab
