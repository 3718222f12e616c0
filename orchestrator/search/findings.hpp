#pragma once

#include "record/bisection.hpp"

namespace ablab {

// How a finished search's findings bear on each other.

double magnitude_of(const std::optional<Summary>& log_ratio);

/// Gives each finding its share of the whole difference. `parts` are the log ratios of the ranges
/// between the findings. If one of them is unknown, no share is set.
void add_shares(std::vector<Finding>& findings, std::vector<std::optional<Summary>> parts);

/// Marks a culprit as undone if a later change of about the same size goes the other way.
void mark_undone(std::vector<Finding>& findings);

}  // namespace ablab
