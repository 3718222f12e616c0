#pragma once

#include "experiment/values.hpp"
#include "record/experiment.hpp"

namespace ablab {

/// A bisection makes its own arms, and ignores `change`, `arms` and `predict`.
enum class Arms { required, ignored };

struct ExperimentText {
  std::string yaml;
  /// For messages; its stem is the default name.
  std::filesystem::path file;
  Folders folders;
  /// Each KEY=VALUE.
  Strings overrides;
  Arms arms = Arms::required;
};

/// Checks all that can be checked without the sources. Throws InputError with file and line.
Experiment parse_experiment(const ExperimentText& text);

/// A file that parses to the same experiment. Patch paths are written as they are.
std::string to_yaml(const Experiment& experiment);

/// The URL of a pull request's repository; empty if the text is no pull request's URL.
std::string repository_of_pull(const std::string& text);

/// `text` as a YAML scalar, quoted if need be.
std::string yaml_scalar(const std::string& text);

}  // namespace ablab
