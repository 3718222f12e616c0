#pragma once

#include "experiment/document.hpp"
#include "jobs/workspace.hpp"

// A project's .ablab.yaml holds its default settings for `review` and `bisect`.

namespace ablab {

constexpr const char* k_project_file = ".ablab.yaml";

/// Parses .ablab.yaml, and makes its relative paths point into each arm's own copy of the tree.
Node parse_project_file(const std::string& text);

/// Reads .ablab.yaml from the review's base commit, so that a change cannot edit its own test. When
/// the user reviews their own checkout, a new or uncommitted .ablab.yaml there takes priority.
/// Returns a null node if there is no such file.
Node read_project_file(const Experiment& review, const Workspace& workspace);

}  // namespace ablab
