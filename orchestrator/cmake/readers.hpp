#pragma once

#include <set>

#include "cmake/build.hpp"

namespace ablab::cmake {

/// For each file of the tree that a build read, by relative path: the objects that are compiled
/// from it. There are none for a CMake file or the input of a custom command.
using Readers = std::map<std::string, std::set<std::string>>;

/// Adds what a finished build read. It misses what a project reads without telling CMake.
void add_readers(const Build& build, Readers& readers);

}  // namespace ablab::cmake
