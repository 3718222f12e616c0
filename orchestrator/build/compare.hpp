#pragma once

#include "build/project.hpp"
#include "record/run.hpp"

namespace ablab::cmake {

struct Configuration {
  std::string arm;
  const Project& project;
  /// The targets that will be built.
  std::vector<const Target*> targets;
  /// The build's folder. It always differs between arms, so the comparison masks it.
  fs::path root;
};

struct Comparison {
  /// Expected differences: those that the experiment asks for, and their side effects. Differences
  /// in compile and link flags always count as expected.
  std::vector<BuildDifference> explained;
  std::vector<BuildDifference> undeclared;
  /// The options that differ unexpectedly. The user can permit them in the `build.allow` setting.
  Strings undeclared_options;
  /// Warnings about options that only one of the two builds has.
  Warnings warnings;
};

/// Compares CMake caches, compilers and flags. `declared` names the options that may differ.
Comparison compare(const Configuration& baseline, const Configuration& arm,
                   const Strings& declared);

}  // namespace ablab::cmake
