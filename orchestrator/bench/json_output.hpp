#pragma once

// Heavy: include it from source files only.

#include "base/json.hpp"

namespace ablab {

/// The outermost objects and lists in a program's output, whatever is printed around them. Of a
/// list that a banner breaks, the objects are still found.
std::vector<Json> find_json(const std::string& output);

}  // namespace ablab
