#pragma once

#include "exec/command.hpp"

namespace ablab::cmake {

/// The user may have configured Cargo to write outside `source`, so that all builds would share one
/// output folder. In that case, returns variables that send the output to `folder`/target.
Environment cargo_environment(const fs::path& source, const fs::path& folder);

}  // namespace ablab::cmake
