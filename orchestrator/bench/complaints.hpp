#pragma once

#include "exec/process.hpp"

namespace ablab {

/// The lines of the output that look like error messages. A program that gives up at once may still
/// exit with 0, and would then look fast.
Strings find_complaints(const ProcessResult& finished);

}  // namespace ablab
