#pragma once

#include "experiment/kind.hpp"

namespace ablab {

/// A bisection makes its own arms, and ignores `change`, `arms` and `predict`.
enum class Arms { required, ignored };

struct ExperimentText {
  std::string yaml;
  /// The file's name, for messages. Its stem is the experiment's default name.
  std::filesystem::path file;
  Folders folders;
  /// The --set options, each as KEY=VALUE.
  Strings overrides;
  Arms arms = Arms::required;
  /// Default values for the file's keys. A key that is set in `yaml` overrides its default.
  Node defaults;
};

/// Reads, writes and describes experiment files that may use the given kinds of benchmark.
class ExperimentFormat {
public:
  explicit ExperimentFormat(KindSyntaxes kinds);

  /// Checks all that can be checked without the sources. Throws InputError with file and line.
  Experiment parse(const ExperimentText& text) const;
  /// Writes YAML that parses to the same experiment. Patch paths are written as they are.
  std::string to_yaml(const Experiment& experiment) const;
  /// A digest of the values that affect samples. --resume uses it to recognise an experiment. Keys
  /// at their default values are left out, so adding a key to ablab keeps old digests valid.
  std::string digest(const Experiment& experiment) const;
  std::string json_schema() const;

private:
  KindSyntaxes m_kinds;
  Keys<Experiment> m_keys;
};

/// The name of a key in `experiment` that applies only to a CMake build; empty if there is none.
std::string key_for_cmake(const Experiment& experiment);

}  // namespace ablab
