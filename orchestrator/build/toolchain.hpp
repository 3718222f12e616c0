#pragma once

#include "build/project.hpp"
#include "exec/command.hpp"
#include "record/experiment.hpp"

namespace ablab::cmake {

/// The part of ablab's environment that builds get. It holds no tokens, and all of it is in a
/// build's key.
Environment build_environment();

/// Changes when PATH leads to another cmake, ninja or default compiler, or to another of those
/// that the options name.
std::string tools_on_path(const Environment& environment, const Environment& options);

/// Changes with the commands, the programs and outside files that they name, and the compilers that
/// they may find.
std::string identify_commands(const Commands& commands);
/// Those by which a build command is likely to call a compiler.
Strings compiler_names();

/// Changes when packages are installed or removed, which can change what CMake finds and which
/// header an include names.
std::string installed_software();

/// Changes when a compiler does, or the compiler proper, assembler or linker behind it, or the
/// flags that a wrapper adds.
/// `command` gives the environment in which they are asked.
std::string toolchain_digest(const Project& project, Command command);

}  // namespace ablab::cmake
