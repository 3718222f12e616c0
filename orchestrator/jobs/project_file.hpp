#pragma once

#include "experiment/document.hpp"
#include "jobs/workspace.hpp"

// .ablab.yaml holds the keys with which a project is usually reviewed and bisected.

namespace ablab {

constexpr const char* k_project_file = ".ablab.yaml";

/// The keys in this text, with relative paths made to start in each arm's own copy of the tree.
Node parse_project_file(const std::string& text);

/// Those of the commit that `review` compares with, so that a change cannot edit its own test. Only
/// the user's uncommitted file comes before that. A null node if there are none.
Node read_project_file(const Experiment& review, const Workspace& workspace);

}  // namespace ablab
