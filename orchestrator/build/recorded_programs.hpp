#pragma once

#include "exec/command.hpp"

// `go test -bench` and `cargo bench` build benchmark programs and then run them. ablab makes them
// run a script in place of each program. The script saves the program and its arguments, so that
// ablab can later time the program directly.

namespace ablab::cmake {

struct RecordedProgram {
  /// The program's path in the tree, which is its name in reports.
  std::string name;
  Strings argv;
  fs::path folder;
  Environment environment;
};

/// Turns `go test -bench` or `cargo bench` into the build command that records its programs. Empty
/// for any other command.
Strings recording_command(Strings benchmark);

/// Writes the scripts that recording_command() uses, below the build's `root`.
void set_up_recording(const fs::path& root, Environment& environment);

/// Sorted by name.
std::vector<RecordedProgram> recorded_programs(const fs::path& root);

}  // namespace ablab::cmake
