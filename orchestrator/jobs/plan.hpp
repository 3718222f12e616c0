#pragma once

#include "jobs/workspace.hpp"

namespace ablab {

struct Plan {
  /// Has the arms, tiers and cells. The cells' `identities` are empty, since nothing is built yet.
  Run run;
  /// The number of sources in each arm, including those in ccache; 0 if the arm needs no building.
  std::vector<size_t> sources_to_compile;
};

/// Pins and configures the experiment. It compiles nothing, and writes only to the cache.
Plan plan_experiment(const Experiment& experiment, const Workspace& workspace);

}  // namespace ablab
