#pragma once

#include "build/project.hpp"
#include "exec/command.hpp"
#include "record/experiment.hpp"

namespace ablab::cmake {

/// The environment variables that builds inherit. They include no access tokens, and all of them
/// are part of a build's cache key.
Environment build_environment();

/// A digest that changes when PATH leads to another cmake, ninja or default compiler, or when a
/// compiler that `options` names is replaced.
std::string tools_on_path(const Environment& environment, const Environment& options);

/// A digest of the commands, the programs and outside files that they name, and the compilers that
/// they may find.
std::string identify_commands(const Commands& commands);
/// The names by which a build command is likely to call a compiler.
Strings compiler_names();

/// A digest that changes when packages are installed or removed, which can change what CMake finds
/// and which header an #include gets.
std::string installed_software();

/// A digest of the project's compilers, the cc1, assembler and linker behind each, and any flags
/// that a wrapper script adds. `command` supplies the environment in which the compilers are run.
std::string toolchain_digest(const Project& project, Command command);

}  // namespace ablab::cmake
