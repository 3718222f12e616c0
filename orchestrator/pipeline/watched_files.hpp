#pragma once

#include <set>
#include "pipeline/stages.hpp"

namespace ablab {

/// The programs, libraries, models and other inputs that lie outside ablab's cache, where anybody
/// may replace them during a run.
class WatchedFiles {
public:
  WatchedFiles(const PreparedExperiment& prepared, const Cache& cache);

  /// Throws Refusal if one has changed. What is no loaded program and changes in a warm-up is the
  /// benchmark's own output, and is watched no longer.
  void check_after(const PairPlan& plan);

private:
  std::map<fs::path, std::string> m_stamps;
  std::set<fs::path> m_loaded;
};

}  // namespace ablab
