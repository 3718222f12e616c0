#pragma once

#include "record/experiment.hpp"

namespace ablab {

/// The command of a project that runs from its sources.
inline const Strings k_no_build{"true"};

struct BuildSystem {
  std::string directory;
  /// Empty for CMake.
  Commands commands;
};

/// By the build file at or below `directory` that lies nearest to it; among equals CMake's comes
/// first. `files` are a tree's paths. Gives nothing if there is none, or several folders tie.
std::optional<BuildSystem> detect_build_system(const Strings& files, const std::string& directory);

}  // namespace ablab
