#pragma once

#include "exec/command.hpp"

namespace ablab {

/// Adds one of ablab's embedded libraries to the command's LD_PRELOAD, which its children inherit.
void preload(Command& command, const std::string& library);

}  // namespace ablab
