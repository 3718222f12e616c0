#pragma once

#include "jobs/workspace.hpp"

namespace ablab {

struct Plan {
  /// Has the arms, tiers and cells. The cells' `identities` are empty, since nothing is built yet.
  Run run;
  /// For each arm, the number of source files to compile, counting ccache hits; 0 if already built.
  std::vector<size_t> sources_to_compile;
};

/// Pins and configures the experiment. It compiles nothing, and writes only to the cache.
Plan plan_experiment(const Experiment& experiment, const Workspace& workspace);

}  // namespace ablab
