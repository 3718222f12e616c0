#pragma once

// This header is slow to compile, so include it from source files only.

#include "base/json.hpp"

namespace ablab {

/// The outermost JSON objects and lists in a program's output, whatever is printed around them. If
/// other text interrupts a list, the list's objects are still found.
std::vector<Json> find_json(const std::string& output);

}  // namespace ablab
