#pragma once

#include "exec/command.hpp"

namespace ablab {

/// Shell commands that stage and start a launch as it is staged in `folder`, from the `originals`
/// of its files. The shell's arguments go before the program, as a debugger's would.
std::string rerun_commands(const Command& command, const fs::path& folder,
                           const NamedFiles& originals);

/// A whole script. `purpose` is one or more sentences for its reader.
std::string rerun_script(const std::string& purpose, const std::string& commands);

}  // namespace ablab
