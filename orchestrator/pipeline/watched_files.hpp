#pragma once

#include <set>
#include "pipeline/stages.hpp"

namespace ablab {

/// Watches the programs, libraries, models and other inputs outside ablab's cache, since anybody
/// may replace them during a run.
class WatchedFiles {
public:
  WatchedFiles(const PreparedExperiment& prepared, const Cache& cache);

  /// Throws Refusal if a watched file has changed. But a file that changes during a cell's first
  /// pair and is not a loaded program is taken to be the benchmark's output, and is no longer
  /// watched.
  void check_after(const PairPlan& plan);

private:
  std::map<fs::path, std::string> m_stamps;
  std::set<fs::path> m_loaded;
};

}  // namespace ablab
