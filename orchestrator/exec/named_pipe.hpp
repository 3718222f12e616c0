#pragma once

#include "exec/process.hpp"

namespace ablab {

/// Creates the named pipe, and runs the writer and the reader at the same time. Neither blocks for
/// ever if the other never opens the pipe.
std::pair<ProcessResult, ProcessResult> run_piped(const Command& writer, const Command& reader,
                                                  const fs::path& pipe);

}  // namespace ablab
