#pragma once

#include "experiment/kind.hpp"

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
  /// Sections whose keys hold where `yaml` has none of that name.
  Node defaults;
};

/// The experiment file, with the keys of these kinds of benchmark.
class ExperimentFormat {
public:
  explicit ExperimentFormat(KindSyntaxes kinds);

  /// Checks all that can be checked without the sources. Throws InputError with file and line.
  Experiment parse(const ExperimentText& text) const;
  /// A file that parses to the same experiment. Patch paths are written as they are.
  std::string to_yaml(const Experiment& experiment) const;
  /// A digest of the values that affect samples. New keys at their defaults do not change it.
  std::string digest(const Experiment& experiment) const;
  std::string json_schema() const;

private:
  KindSyntaxes m_kinds;
  Keys<Experiment> m_keys;
};

/// One of its keys that only a CMake build can obey; empty if it has none.
std::string key_for_cmake(const Experiment& experiment);

}  // namespace ablab
