#pragma once

#include "bench/driver.hpp"
#include "lab/sources.hpp"

namespace ablab {

/// Takes an experiment through the stages that come before measuring. Call them in order, while
/// holding the MachineLock.
class Lab {
public:
  /// Pins the sources.
  Lab(Experiment experiment, Cache& cache, Observer& observer);
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;

  /// Checks the arms out under `worktrees`, configures them and compares their configurations.
  /// After this, run() has its tiers and cells.
  void configure(const fs::path& worktrees, const fs::path& logs);
  void build();
  /// Tries every tier, and compares the code that the arms load. After this, run() is complete.
  void prepare(const fs::path& logs);

  /// The number of sources that an arm's build would compile, cache aside; 0 if it is built.
  size_t sources_to_compile(size_t arm) const;

  Run& run() { return m_run; }
  Driver& driver() { return *m_driver; }
  const Experiment& resolved() const { return m_sources.resolved(); }
  const fs::path& scratch() const { return m_scratch.path(); }

private:
  Bench bench() { return {m_experiment, m_arms, m_cpus, m_cache, m_observer}; }
  void configure_arm(size_t index, const Recipe& recipe, const fs::path& logs);
  void list_cells();
  /// Records the stage's time, and announces the warnings that it raised.
  void finish_stage(const std::string& name);

  Experiment m_experiment;
  Cache& m_cache;
  Observer& m_observer;
  double m_stage_start_s = now_s();
  CpuPool m_cpus;
  ScratchFolder m_scratch;
  std::vector<Arm> m_arms;
  std::unique_ptr<Driver> m_driver;
  Sources m_sources;
  Run m_run;
  size_t m_announced_warnings = 0;
};

/// A name for an arm's folder or log that no other arm of the run has.
std::string arm_file_name(const Run& run, size_t arm);

}  // namespace ablab
