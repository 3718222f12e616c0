#pragma once

#include <set>

#include "build/build.hpp"

namespace ablab::cmake {

/// For each file of the tree that a build read, by relative path: the objects that are compiled
/// from it. There are none for a CMake file or the input of a custom command.
using ObjectsBySource = std::map<std::string, std::set<std::string>>;

/// Adds what a finished build read. It misses what a project reads without telling CMake.
void add_objects_by_source(const Build& build, ObjectsBySource& objects_by_source);

}  // namespace ablab::cmake
