#pragma once

#include "experiment/kind.hpp"

namespace ablab {

struct CommandSettings {
  /// A bench.metrics that is one word: a harness, or "time". Empty for "auto".
  std::string harness;
};

KindSyntax command_syntax();

/// Whether {name} is in any text of the arm's launches.
bool uses_placeholder(const BenchSpec& bench, const ArmSpec& arm, const std::string& name);

/// Whether the experiment says that the figures come from the program's output.
bool times_itself(const BenchSpec& bench);
/// Whether it leaves the program to name its cases.
bool may_name_cases(const BenchSpec& bench);

}  // namespace ablab
