#pragma once

#include "build/project.hpp"
#include "exec/command.hpp"
#include "record/experiment.hpp"

namespace ablab::cmake {

/// The environment variables that builds inherit. Each one is part of a build's cache key.
/// Variables that hold access tokens are never inherited.
Environment build_environment();

/// A digest that changes when PATH leads to another cmake, ninja or default compiler, or when a
/// compiler that `options` names is replaced.
std::string tools_on_path(const Environment& environment, const Environment& options);

/// A digest of the build commands. It also covers the programs and external files that the commands
/// name, and the compilers on PATH.
std::string identify_commands(const Commands& commands);
/// The names by which a build command is likely to call a compiler.
Strings compiler_names();

/// A digest that changes when packages are installed or removed, which can change what CMake finds
/// and which header an #include gets.
std::string installed_software();

/// A digest of the project's compilers. It covers each one's cc1, assembler and linker, and any
/// flags that a wrapper script adds. The compilers are run in the environment of `command`.
std::string toolchain_digest(const Project& project, Command command);

}  // namespace ablab::cmake
