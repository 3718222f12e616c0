#pragma once

#include "exec/command.hpp"

namespace ablab::cmake {

/// Lists the files that make would generate; nothing if the command does not run make. This uses a
/// dry run, which can still write to the folder. It finds no files if the makefile does not exist
/// yet, as before ./configure.
std::optional<std::vector<fs::path>> files_made_by(Command command);

}  // namespace ablab::cmake
