#pragma once

#include "exec/process.hpp"

namespace ablab {

/// For Launch::complaints. A program that gives up at once can exit with 0, and would look fast.
Strings find_complaints(const ProcessResult& finished);

}  // namespace ablab
