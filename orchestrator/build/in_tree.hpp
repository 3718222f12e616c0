#pragma once

#include "exec/command.hpp"

// A build by commands finds small scripts in the place of the compilers. They add what makes twins
// equal and quick, and note what ablab cannot ask make, meson or cargo.

namespace ablab::cmake {

/// Writes the scripts below the build's `root`, and points `environment` at them. The `generated`
/// files of the tree get an older date, so that the build makes them again.
void set_up_in_tree_build(const fs::path& root, const fs::path& source,
                          const std::vector<fs::path>& generated, Environment& environment);

void write_script(const fs::path& file, const std::string& text);

/// The first line of --version of each compiler that the build ran.
Strings used_compilers(const fs::path& root);

struct LinkStep {
  fs::path folder;
  Strings argv;
  /// The place of the output file in `argv`.
  size_t output = 0;
};
std::vector<LinkStep> logged_links(const fs::path& root);

}  // namespace ablab::cmake
