#pragma once

#include "exec/command.hpp"

namespace ablab {

/// Has the command, and all that it starts, load one of ablab's embedded libraries first.
void preload(Command& command, const std::string& library);

}  // namespace ablab
