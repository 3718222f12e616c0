#pragma once

#include "experiment/values.hpp"

// The forms in which people name a change: patch files, commits, ranges, pull requests and URLs.

namespace ablab {

/// Reads one change or a list of them. A folder stands for the patch files in it.
std::vector<Change> read_changes(const Node& node, Direction direction, const Folders& folders);

/// Throws if `node`, or a change below it, is the URL of a pull request in another repository on
/// the same host as `url`. Only its number would be used, and that names another pull request.
void check_pull_urls(const Node& node, std::string url);

/// The URL of a pull request's repository; empty if the text is no pull request's URL.
std::string repository_of_pull(const std::string& text);

}  // namespace ablab
