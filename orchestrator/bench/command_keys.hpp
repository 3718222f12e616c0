#pragma once

#include "experiment/kind.hpp"

namespace ablab {

struct CommandSettings {
  /// The value of bench.metrics if it is one word: a harness's name, or "time". Empty for "auto".
  std::string harness;
};

KindSyntax command_syntax();

/// Whether {name} occurs in any of the arm's commands, arguments, variables or paths.
bool uses_placeholder(const BenchSpec& bench, const ArmSpec& arm, const std::string& name);

/// Whether the experiment says that the figures come from the program's output.
bool times_itself(const BenchSpec& bench);
/// Whether the settings allow the command to be a suite, which prints several named cases.
bool may_name_cases(const BenchSpec& bench);

}  // namespace ablab
