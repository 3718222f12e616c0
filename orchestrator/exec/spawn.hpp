#pragma once

#include <array>
#include <functional>

#include "exec/command.hpp"

namespace ablab {

/// The one place where processes start. It starts the command as the leader of a new process
/// group, with these descriptors as its standard streams, and returns its process id. The caller
/// must reap it.
///
/// `after_fork` runs first in the new process, and returns false with errno set if it fails.
int spawn(const Command& command, const std::array<int, 3>& streams,
          const std::function<bool()>& after_fork = {});

/// A hint to append to the error message of a failed command; empty if it had no sandbox.
std::string sandbox_hint(const Command& command);

}  // namespace ablab
