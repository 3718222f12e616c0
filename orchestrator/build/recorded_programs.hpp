#pragma once

#include "exec/command.hpp"

// `go test -bench` and `cargo bench` build benchmark programs and then start them. As a build
// command, either is given a script to start in their place, which keeps each program and notes how
// it would have run. Launches then need no build tool.

namespace ablab::cmake {

struct RecordedProgram {
  /// Its path in the tree, as reports name it.
  std::string name;
  Strings argv;
  fs::path folder;
  Environment environment;
};

/// The build command that stands for this benchmark command; empty if it is of neither kind.
Strings recording_command(Strings benchmark);

/// Writes the scripts that those commands name below the build's `root`.
void set_up_recording(const fs::path& root, Environment& environment);

/// Sorted by name.
std::vector<RecordedProgram> recorded_programs(const fs::path& root);

}  // namespace ablab::cmake
