#pragma once

#include "record/bisection.hpp"

namespace ablab {

// How a finished search's findings bear on each other.

double size_of(const std::optional<Summary>& jump);

/// `parts` are the jumps of all that is no finding. An empty one is unknown, and leaves no shares.
void add_shares(std::vector<Finding>& findings, std::vector<std::optional<Summary>> parts);

/// Marks the culprits that a later offset of about their size cancels.
void mark_undone(std::vector<Finding>& findings);

}  // namespace ablab
