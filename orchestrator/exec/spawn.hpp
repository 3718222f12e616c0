#pragma once

#include "exec/process.hpp"

namespace ablab {

/// Starts the command as the leader of a new process group, writing to the given descriptors,
/// and returns its process id. The caller must reap it.
int spawn(const Command& command, int out, int err);

}  // namespace ablab
