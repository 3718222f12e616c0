#pragma once

#include <set>

#include "build/build.hpp"

namespace ablab::cmake {

/// Adds what a finished build read. It misses what a project reads without telling CMake.
void add_objects_by_source(const Build& build, ObjectsBySource& objects_by_source);

}  // namespace ablab::cmake
