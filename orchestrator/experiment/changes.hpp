#pragma once

#include "experiment/values.hpp"

// The forms in which people name a change: patch files, commits, ranges, pull requests and URLs.

namespace ablab {

/// Reads one change or a list of them. A folder stands for the patch files in it.
std::vector<Change> read_changes(const Node& node, Direction direction, const Folders& folders);

/// Throws if `node` holds the URL of a pull request in another repository on `url`'s host. ablab
/// keeps only the number from such a URL, so it would fetch the wrong pull request.
void check_pull_urls(const Node& node, std::string url);

/// The URL of a pull request's repository; empty if the text is no pull request's URL.
std::string repository_of_pull(const std::string& text);

}  // namespace ablab
