#pragma once

#include "jobs/run.hpp"

namespace ablab {

struct BisectRequest {
  std::string good;
  std::string bad;
  /// Commits that change one of these paths are tried first.
  Strings paths;
  bool timeout_is_slow = false;
  /// When bisecting releases: the URL and arguments for continuing the search from source.
  ReleaseSearch follow_up;
};

/// `experiment` must have no arms. The result's `run.bisection` holds the steps and findings. The
/// result's table shows the largest change found. If none was found, it compares the range's ends.
Result bisect_experiment(const Experiment& experiment, const BisectRequest& request,
                         const Workspace& workspace, Start start);

}  // namespace ablab
