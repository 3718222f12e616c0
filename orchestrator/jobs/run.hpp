#pragma once

#include <exception>

#include "base/observer.hpp"
#include "record/result.hpp"
#include "store/cache.hpp"
#include "store/result.hpp"

// Whole jobs, as the commands offer them.

namespace ablab {

struct Workspace {
  /// Holds worktrees/ and results/.
  fs::path folder;
  Cache& cache;
  Observer& observer;

  fs::path results() const { return folder / "results"; }
};

enum class Start { afresh, resume };

Result run_experiment(const Experiment& experiment, const Workspace& workspace, Start start);

Result load_result(const ResultFolder& folder);

struct Plan {
  /// With arms, tiers and cells, but no identities.
  Run run;
  /// By arm; 0 for one that needs no building.
  std::vector<size_t> sources_to_compile;
};

/// Pins, patches and configures, in a scratch folder. Compiles nothing.
Plan plan_experiment(const Experiment& experiment, const Workspace& workspace);

}  // namespace ablab
