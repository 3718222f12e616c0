#pragma once

#include "exec/command.hpp"

namespace ablab::cmake {

/// The files that make would generate from other files; nothing if the command does not run make.
/// It does a dry run, which can still write to the folder. A makefile that ./configure has yet to
/// write is not covered.
std::optional<std::vector<fs::path>> files_made_by(Command command);

}  // namespace ablab::cmake
