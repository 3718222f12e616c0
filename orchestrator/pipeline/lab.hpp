#pragma once

#include <deque>

#include "pipeline/rig.hpp"

namespace ablab {

/// Takes an experiment through the stages that come before measuring, with a Rig for each entry of
/// its matrix. Call them in order, while holding the MachineLock.
class Lab {
public:
  /// Pins the sources.
  Lab(Experiment experiment, git::Upstreams& upstreams, Cache& cache, Observer& observer,
      const LabOptions& options = {});

  /// Checks the arms out under `worktrees`, configures them and compares their configurations.
  /// After this, run() has its tiers and cells.
  void configure(const fs::path& worktrees, const fs::path& logs);
  void build();
  /// Tries every tier, and compares the code that the arms load.
  void prepare(const fs::path& logs);
  /// Adds the checks' records to the run, and tells whether all are met.
  bool check(const fs::path& logs);

  /// The number of sources that an arm's builds would compile, cache aside; 0 if it is built.
  size_t sources_to_compile(size_t arm) const;
  /// What the finished builds read of their trees; nothing if launches read the trees too.
  std::optional<cmake::ObjectsBySource> objects_by_source() const;
  /// The experiment with full commit ids, and with leave for what differs, so that it runs again.
  Experiment resolved() const;
  /// By matrix entry.
  std::map<std::string, Recipe> recipes() const;

  Run& run() { return m_run; }
  const Cache& cache() const { return m_cache; }
  Driver& driver_for(const Cell& cell);
  const Sources& sources() const { return m_rigs[0].sources(); }
  const fs::path& scratch() const { return m_rigs[0].scratch(); }

private:
  void in_each_rig(const std::function<void(Rig&)>& stage);

  Experiment m_experiment;
  Cache& m_cache;
  Observer& m_observer;
  bool m_across_commits;
  std::deque<Rig> m_rigs;
  Run m_run;
};

}  // namespace ablab
