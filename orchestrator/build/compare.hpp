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
  /// Differences that the experiment declares, or that follow from a declared one. Differences in
  /// compile and link flags are always listed here.
  std::vector<BuildDifference> explained;
  std::vector<BuildDifference> undeclared;
  /// The options that build.allow would have to name to permit the undeclared differences.
  Strings undeclared_options;
  /// Warnings about options that only one of the two builds has.
  Warnings warnings;
};

/// Compares CMake caches, compilers and flags. `declared` names the options that may differ.
Comparison compare(const Configuration& baseline, const Configuration& arm,
                   const Strings& declared);

}  // namespace ablab::cmake
