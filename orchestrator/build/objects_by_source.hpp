#pragma once

#include <set>

#include "build/build.hpp"

namespace ablab::cmake {

/// Adds the source files that a finished build read, each with the objects compiled from it. It
/// misses files that a project reads without telling CMake.
void add_objects_by_source(const Build& build, ObjectsBySource& objects_by_source);

}  // namespace ablab::cmake
