#pragma once

#include "jobs/run.hpp"

namespace ablab {

struct BisectRequest {
  std::string good;
  std::string bad;
  /// Commits that touch one of these are tried first.
  Strings paths;
  bool timeout_is_slow = false;
  /// For releases: how to go on from source.
  ReleaseSearch follow_up;
};

/// `experiment` has no arms. The result's table is that of the largest finding, or else of the
/// ends, and its run holds the bisection.
Result bisect_experiment(const Experiment& experiment, const BisectRequest& request,
                         const Workspace& workspace, Start start);

}  // namespace ablab
