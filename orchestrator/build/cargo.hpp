#pragma once

#include "exec/command.hpp"

namespace ablab::cmake {

/// The variables that keep cargo's products in `folder`/target, where its configuration would
/// send them out of the tree at `source`. There, the sides would overwrite each other's, and the
/// user's own.
Environment cargo_environment(const fs::path& source, const fs::path& folder);

}  // namespace ablab::cmake
