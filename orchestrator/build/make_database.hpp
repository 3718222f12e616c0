#pragma once

#include "exec/command.hpp"

namespace ablab::cmake {

/// Lists the files that make would generate, using a dry run. Returns nothing if the command does
/// not run make. The list is empty if there is no makefile yet, as before ./configure. Note that
/// even a dry run can write to the folder.
std::optional<std::vector<fs::path>> files_made_by(Command command);

}  // namespace ablab::cmake
