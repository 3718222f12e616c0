#pragma once

#include "record/experiment.hpp"

namespace ablab {

/// The build command of a project that needs no build, such as a Python one.
inline const Strings k_no_build{"true"};

struct BuildSystem {
  std::string directory;
  /// Empty for CMake.
  Commands commands;
};

/// Finds the least deeply nested build file under `directory`. Within a folder, CMake is preferred.
/// Returns nothing if there is no build file, or if several folders at that depth have one.
std::optional<BuildSystem> detect_build_system(const Strings& files, const std::string& directory);

}  // namespace ablab
