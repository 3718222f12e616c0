#pragma once

#include <set>
#include "pipeline/stages.hpp"

namespace ablab {

/// Watches the programs, models and other inputs outside ablab's cache for changes during a run.
class WatchedFiles {
public:
  WatchedFiles(const PreparedExperiment& prepared, const Cache& cache);

  /// Throws Refusal if a watched file has changed. A data file that changes during a cell's first
  /// pair is assumed to be the benchmark's own output, and is dropped from the watch list instead.
  void check_after(const PairPlan& plan);

private:
  std::map<fs::path, std::string> m_stamps;
  std::set<fs::path> m_loaded;
};

}  // namespace ablab
