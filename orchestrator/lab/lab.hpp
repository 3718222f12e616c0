#pragma once

#include "bench/driver.hpp"
#include "cmake/readers.hpp"
#include "lab/sources.hpp"

namespace ablab {

/// How the steps of a bisection depart from an ordinary run.
struct LabOptions {
  /// Differences in configuration are reported and not refused: one may be the cause.
  bool across_commits = false;
  /// No diff and no list of changed functions, which are dear between distant commits.
  bool brief = false;
  /// That of an earlier lab, which has checked the user's options.
  std::optional<Recipe> recipe;
  std::optional<Cell> only;
};

/// Takes an experiment through the stages that come before measuring. Call them in order, while
/// holding the MachineLock.
class Lab {
public:
  /// Pins the sources.
  Lab(Experiment experiment, git::Upstreams& upstreams, Cache& cache, Observer& observer,
      LabOptions options = {});
  Lab(const Lab&) = delete;
  Lab& operator=(const Lab&) = delete;

  /// Checks the arms out under `worktrees`, configures them and compares their configurations.
  /// After this, run() has its tiers and cells.
  void configure(const fs::path& worktrees, const fs::path& logs);
  void build();
  /// Tries every tier, and compares the code that the arms load. After this, run() is complete.
  void prepare(const fs::path& logs);

  /// Adds the checks' records to the run, and tells whether all are met.
  bool check(const fs::path& logs);

  /// The number of sources that an arm's build would compile, cache aside; 0 if it is built.
  size_t sources_to_compile(size_t arm) const;

  /// What the finished builds read of their trees; nothing if launches read the trees too.
  std::optional<cmake::Readers> readers() const;
  /// The experiment with full commit ids, and with leave for what differs, so that it runs again.
  Experiment resolved() const;

  const Sources& sources() const { return m_sources; }
  const Recipe& recipe() const { return m_recipe; }
  Run& run() { return m_run; }
  Driver& driver() { return *m_driver; }

  const fs::path& scratch() const { return m_scratch.path(); }

private:
  Bench bench() { return {m_experiment, m_arms, m_cpus, m_cache, m_observer}; }
  void configure_arm(size_t index, const fs::path& logs);
  void check_configurations();
  cmake::Build make_build(cmake::BuildRequest request, const git::Repository& clone);
  Arm patched_copy(size_t index, const std::vector<Change>& patches, bool built,
                   const fs::path& logs);
  void list_cells();
  /// Records the stage's time, and announces the warnings that it raised.
  void finish_stage(const std::string& name);

  Experiment m_experiment;
  LabOptions m_options;
  Recipe m_recipe;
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
