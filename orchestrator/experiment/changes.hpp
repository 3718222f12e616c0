#pragma once

#include "experiment/values.hpp"

// The forms in which people name a change: patch files, commits, ranges, pull requests and URLs.

namespace ablab {

/// One or more.
std::vector<Change> read_changes(const Node& node, Direction direction, const Folders& folders);

/// Refuses a pasted URL of another repository's pull request than `url`, at or below the node.
void check_pull_urls(const Node& node, std::string url);

/// The URL of a pull request's repository; empty if the text is no pull request's URL.
std::string repository_of_pull(const std::string& text);

}  // namespace ablab
