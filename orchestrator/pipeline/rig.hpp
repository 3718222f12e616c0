#pragma once

#include "bench/driver.hpp"
#include "build/objects_by_source.hpp"
#include "source/sources.hpp"

namespace ablab {

/// How the steps of a bisection depart from an ordinary run.
struct LabOptions {
  /// Differences in configuration are reported and not refused: one may be the cause.
  bool across_commits = false;
  /// No diff and no list of changed functions, which are dear between distant commits.
  bool brief = false;
  /// By matrix entry: those of an earlier lab, which has checked the user's options.
  std::map<std::string, Recipe> recipes;
  std::optional<Cell> only;
};

/// The arms' builds under one entry of the matrix, with their driver. Its stages are the Lab's.
class Rig {
public:
  Rig(const Experiment& experiment, MatrixEntry entry, git::Upstreams& upstreams, Cache& cache,
      Observer& observer, LabOptions options);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  void configure(const fs::path& worktrees, const fs::path& logs);
  void build();
  void prepare(const fs::path& logs);
  void check(const fs::path& logs);

  size_t sources_to_compile(size_t arm) const;

  const MatrixEntry& entry() const { return m_entry; }
  const Sources& sources() const { return m_sources; }
  const Recipe& recipe() const { return m_recipe; }
  const std::vector<Arm>& arms() const { return m_arms; }
  const Run& run() const { return m_run; }
  Driver& driver() const { return *m_driver; }
  const fs::path& scratch() const { return m_scratch.path(); }

private:
  Bench bench() { return {m_experiment, m_arms, m_cpus, m_cache, m_observer}; }
  void configure_arm(size_t index, const fs::path& logs);
  void check_configurations();
  cmake::Build make_build(cmake::BuildRequest request, const git::Repository& clone);
  Arm patched_copy(size_t index, const std::vector<Change>& patches, bool built,
                   const fs::path& logs);
  void list_cells();
  void list_metrics();
  bool is_modular(const Arm& arm) const;
  /// Records the time since `start_s`.
  void finish_stage(const std::string& name, double start_s);

  MatrixEntry m_entry;
  Experiment m_experiment;
  LabOptions m_options;
  Recipe m_recipe;
  Cache& m_cache;
  Observer& m_observer;
  double m_made_s = now_s();
  CpuPool m_cpus;
  ScratchFolder m_scratch;
  std::vector<Arm> m_arms;
  std::unique_ptr<Driver> m_driver;
  Sources m_sources;
  Run m_run;
};

/// A name for an arm's folder or log that no other arm of the run has.
std::string arm_file_name(const Run& run, size_t arm);

}  // namespace ablab
