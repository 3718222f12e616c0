#pragma once

#include "exec/command.hpp"

namespace ablab::cmake {

/// If cargo's configuration puts its output outside the tree at `source`, returns variables that
/// redirect it to `folder`/target. Otherwise the arms would overwrite each other's and the user's.
Environment cargo_environment(const fs::path& source, const fs::path& folder);

}  // namespace ablab::cmake
