#pragma once

#include "base/observer.hpp"
#include "pipeline/publish.hpp"
#include "store/cache.hpp"

namespace ablab {

/// Where a job works, and whom it tells.
struct Workspace {
  /// Holds worktrees/ and results/.
  fs::path folder;
  Cache& cache;
  Observer& observer;

  fs::path results() const { return folder / "results"; }
};

}  // namespace ablab
