#pragma once

#include "bench/benchmark.hpp"
#include "pipeline/context.hpp"
#include "source/sources.hpp"

// The stages before measuring: pin, configure, build, prepare. Each takes the value that the one
// before it returns, so a wrong order does not compile. measure.hpp has the stages that follow.

namespace ablab {

/// How the steps of a bisection depart from an ordinary run.
struct PipelineOptions {
  /// Differences in configuration are reported and not refused, since one may be the cause. A
  /// timeout ends the measuring, since it may be the answer.
  bool across_commits = false;
  /// Leaves out the diff and the changed functions, which are slow to find between distant commits,
  /// and the inspection of the cells.
  bool brief = false;
  /// The result blames no commit, so any builds of this context may be compared.
  bool only_steers = false;
  /// The trees that decide the subject's default options, if not the arms' own. The user's options
  /// have been checked against those, and are not checked again.
  std::vector<TreeReader> reference_trees;
  /// The only cell to build for and measure.
  std::optional<Cell> only;
};

/// The arms under one entry of the matrix. Without a matrix, there is one entry with no name.
struct MatrixEntryBuilds {
  std::string name;
  /// With the entry's options in build.cmake.
  Experiment experiment;
  std::shared_ptr<const Subject> subject;
  /// By arm.
  std::vector<Variant> variants;
  std::vector<Tier> tiers;
  fs::path logs;
  /// The options in which the arms differ as a result of those that they declare.
  Strings implied_differences;
  /// As PreparedBenchmark::cells.
  std::vector<Cell> listed_cells;

  /// `text`, with the entry's name if it has one.
  std::string label(const std::string& text) const;
  /// What a variant must build for the tiers that run.
  Strings targets(const Variant& variant) const { return subject->tier_targets(variant, tiers); }
};

/// What every stage passes on.
struct PipelineState {
  /// With full commit ids, so that it runs again on the same sources.
  Experiment experiment;
  PipelineOptions options;
  Sources sources;
  /// Each stage adds what it finds.
  Run run;

  /// Adds the warnings to the run, and shows those that are new.
  void warn(const Warnings& warnings, Observer& observer);
  /// Records the time since `start_s`.
  void time_stage(const std::string& name, double start_s);
};

/// The run has its arms, pins and fingerprint.
struct PinnedExperiment : PipelineState {};

/// The run has its tiers, cells and differences in configuration.
struct ConfiguredExperiment : PipelineState {
  std::vector<MatrixEntryBuilds> entries;
};

struct BuiltExperiment : PipelineState {
  std::vector<MatrixEntryBuilds> entries;
};

/// The run has its models, metrics, controls and changed functions.
struct PreparedExperiment : PipelineState {
  std::vector<MatrixEntryBuilds> entries;
  /// By entry.
  std::vector<PreparedBenchmark> benchmarks;
};

/// Turns every ref and change into a commit.
PinnedExperiment pin(const Experiment& experiment, PipelineContext& context,
                     PipelineOptions options = {});
/// Configures a build for each variant, and throws Refusal if the arms differ in an undeclared way.
ConfiguredExperiment configure(PinnedExperiment pinned, PipelineContext& context,
                               const fs::path& logs);
BuiltExperiment build(ConfiguredExperiment configured, PipelineContext& context);
/// Tries the program in every tier, and compares the code that the arms load.
PreparedExperiment prepare(BuiltExperiment built, PipelineContext& context);

/// The first part of prepare(), for one entry.
PreparedBenchmark prepare_benchmark(const MatrixEntryBuilds& entry, PipelineContext& context);

/// Configures, builds and prepares.
PreparedExperiment make_ready(PinnedExperiment pinned, PipelineContext& context,
                              const fs::path& logs);

/// Adds the records of the experiment's checks to the run, and tells whether all are met. Throws
/// only if a check cannot be started at all.
bool run_checks(PreparedExperiment& prepared, PipelineContext& context, const fs::path& logs);

/// Those of the arms that are built from sources.
std::vector<TreeReader> tree_readers(const Sources& sources);
/// Configures builds that will be compared, unless the cache has them all from one batch.
std::vector<cmake::Build> open_builds(const std::vector<cmake::BuildRequest>& requests,
                                      PipelineContext& context, const PipelineOptions& options);

}  // namespace ablab
