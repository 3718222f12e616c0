#pragma once

#include "jobs/workspace.hpp"

namespace ablab {

struct Plan {
  /// With arms, tiers and cells, but no identities.
  Run run;
  /// For each arm, also counting those that ccache holds; 0 for one that needs no building.
  std::vector<size_t> sources_to_compile;
};

/// Pins and configures. It compiles nothing, and writes only to the cache.
Plan plan_experiment(const Experiment& experiment, const Workspace& workspace);

}  // namespace ablab
