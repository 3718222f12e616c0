#pragma once

#include "exec/process.hpp"

namespace ablab {

/// Makes the named pipe, and runs two programs at once that open it. Neither waits for ever if the
/// other never does.
std::pair<ProcessResult, ProcessResult> run_piped(const Command& writer, const Command& reader,
                                                  const fs::path& pipe);

}  // namespace ablab
