#pragma once

#include <map>
#include <vector>

#include "exec/command.hpp"

// Which shared libraries a program needs, and which it really loaded.

namespace ablab {

/// What `file` would load if `launch` started it.
/// By soname, with an empty path for one that is not found. None for a script or a static program.
std::map<std::string, fs::path> linked_libraries(const fs::path& file, Command launch);

/// Makes glibc's loader record in `folder` every library that a process initialises, those opened
/// with dlopen included. It costs nothing once they are loaded.
Environment loader_trace_environment(const fs::path& folder);

/// The libraries recorded there, under the paths by which they were found.
std::vector<fs::path> traced_libraries(const fs::path& folder);

}  // namespace ablab
