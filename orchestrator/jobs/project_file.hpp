#pragma once

#include "experiment/document.hpp"
#include "jobs/workspace.hpp"

// .ablab.yaml holds the keys with which a project is usually reviewed and bisected.

namespace ablab {

constexpr const char* k_project_file = ".ablab.yaml";

/// Parses .ablab.yaml, and makes its relative paths point into each arm's own copy of the tree.
Node parse_project_file(const std::string& text);

/// Reads .ablab.yaml from the review's base commit, so that a change cannot edit its own test. The
/// checkout's own copy wins if it is uncommitted or the base has none. A null node if there is no
/// file.
Node read_project_file(const Experiment& review, const Workspace& workspace);

}  // namespace ablab
