#pragma once

#include "record/run.hpp"

namespace ablab {

/// Describes the expectation that the check's runs fail to meet; empty if they meet them all.
std::string judge_check(const CheckSpec& check, const std::vector<CheckRun>& runs,
                        const std::vector<ArmRecord>& arms);

}  // namespace ablab
