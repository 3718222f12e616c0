#pragma once

#include "bench/suites.hpp"
#include "experiment/kind.hpp"

namespace ablab {

struct CommandSettings {
  std::optional<Suite> suite;
};

KindSyntax command_syntax();

/// Whether {name} is in any text of the arm's launches.
bool uses_placeholder(const BenchSpec& bench, const ArmSpec& arm, const std::string& name);

/// Whether the figures come from the program's output, and not from ablab's clock.
bool times_itself(const BenchSpec& bench);

}  // namespace ablab
