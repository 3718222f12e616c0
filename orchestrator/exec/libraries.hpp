#pragma once

#include <map>
#include <vector>

#include "exec/command.hpp"

// Which shared libraries a program needs, and which it really loaded.

namespace ablab {

/// The libraries that `file` would load if it were started as `launch` is, by soname. A missing
/// library has an empty path. A script or a static program has no libraries.
std::map<std::string, fs::path> linked_libraries(const fs::path& file, Command launch);

/// Makes glibc's loader record in `folder` every library that a process initialises, those opened
/// with dlopen included. It costs nothing once they are loaded.
Environment loader_trace_environment(const fs::path& folder);

/// The libraries recorded in `folder`, with the paths at which the loader found them.
std::vector<fs::path> traced_libraries(const fs::path& folder);

}  // namespace ablab
