#pragma once

#include "exec/command.hpp"

namespace ablab {

/// A shell script that stages and starts a launch as it is staged in `folder`, from the `originals`
/// of its files. The script's arguments go before the program, as a debugger's would.
std::string rerun_script(const Command& command, const fs::path& folder,
                         const NamedFiles& originals);

}  // namespace ablab
