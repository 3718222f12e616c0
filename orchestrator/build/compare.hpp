#pragma once

#include "build/project.hpp"
#include "record/run.hpp"

namespace ablab::cmake {

struct Configuration {
  std::string arm;
  const Project& project;
  /// The targets that will be built.
  std::vector<const Target*> targets;
  /// The build's folder, whose name differs between arms by nature.
  fs::path root;
};

struct Comparison {
  /// Differences that were declared, or that follow from what was.
  std::vector<BuildDifference> explained;
  std::vector<BuildDifference> undeclared;
  /// The options that build.allow would have to name for those.
  Strings undeclared_options;
  /// Options that only one of the two has.
  Warnings warnings;
};

/// Compares caches, toolchains and flags. `declared` names the options that may differ.
Comparison compare(const Configuration& baseline, const Configuration& arm,
                   const Strings& declared);

}  // namespace ablab::cmake
