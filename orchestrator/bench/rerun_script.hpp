#pragma once

#include "exec/command.hpp"

namespace ablab {

/// Shell commands that recreate the launch staged in `folder`, copying its files from `originals`,
/// and run it. The script's arguments go before the program, so they can name a debugger.
std::string rerun_commands(const Command& command, const fs::path& folder,
                           const NamedFiles& originals);

/// Wraps the commands in a complete script. `purpose` becomes the comment at its top.
std::string rerun_script(const std::string& purpose, const std::string& commands);

}  // namespace ablab
