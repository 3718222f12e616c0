#pragma once

#include "exec/command.hpp"

namespace ablab::cmake {

/// Returns variables that send Cargo's output to `folder`/target, if Cargo is configured to write
/// outside `source`. Otherwise all builds, including the user's, would share one output folder.
Environment cargo_environment(const fs::path& source, const fs::path& folder);

}  // namespace ablab::cmake
