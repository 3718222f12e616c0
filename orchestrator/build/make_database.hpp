#pragma once

#include "exec/command.hpp"

namespace ablab::cmake {

/// If this command of a build runs make, the files that it would make from others if they were out
/// of date. make is asked in a dry run, which can still write to the folder.
std::optional<std::vector<fs::path>> files_made_by(Command command);

}  // namespace ablab::cmake
