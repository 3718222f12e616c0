#pragma once

#include "exec/command.hpp"

// For a build with custom commands, ablab puts wrapper scripts ahead of the compilers on PATH. They
// keep the build's path out of the binaries, use ccache, and record the compilers and link
// commands. A compiler that the build calls by its full path bypasses the scripts.

namespace ablab::cmake {

/// Writes the scripts below the build's `root`, and points `environment` at them. The `generated`
/// files of the tree get an older date, so that the build makes them again.
void set_up_in_tree_build(const fs::path& root, const fs::path& source,
                          const std::vector<fs::path>& generated, Environment& environment);

void write_script(const fs::path& file, const std::string& text);

/// The name and version of each compiler that the build ran, such as "GNU 12.2.0".
Strings used_compilers(const fs::path& root);

struct LinkStep {
  fs::path folder;
  Strings argv;
  /// The index of the output file in `argv`.
  size_t output = 0;
};
std::vector<LinkStep> logged_links(const fs::path& root);

}  // namespace ablab::cmake
