#pragma once

#include "base/observer.hpp"
#include "pipeline/publish.hpp"
#include "store/cache.hpp"

namespace ablab {

/// The folder and cache that a job works in, and the observer that receives its messages.
struct Workspace {
  /// Holds worktrees/ and results/.
  fs::path folder;
  Cache& cache;
  Observer& observer;

  fs::path results() const { return folder / "results"; }
};

}  // namespace ablab
