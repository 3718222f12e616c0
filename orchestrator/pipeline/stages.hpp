#pragma once

#include "bench/benchmark.hpp"
#include "pipeline/context.hpp"
#include "source/sources.hpp"

// The stages before measuring: pin, configure, build, prepare. Each reads what the ones before it
// returned and returns its own part, so a wrong order does not compile. measure.hpp has the stages
// that follow.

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
  /// As in BenchmarkSetup.
  std::string only_metric;
};

struct PinnedExperiment {
  /// With full commit ids, so that it runs again on the same sources.
  Experiment experiment;
  PipelineOptions options;
  Sources sources;
  /// It has its request, its sources, its arms' commits and its fingerprint.
  Run run;
};

/// The arms under one entry of the matrix. Without a matrix, there is one entry with no name.
struct MatrixEntryBuilds {
  std::string name;
  /// Those of build.cmake and the entry's own.
  Options cmake;
  std::shared_ptr<const Subject> subject;
  /// By arm.
  std::vector<Variant> variants;
  std::vector<Tier> tiers;
  fs::path logs;
  /// The options in which the arms differ as a result of those that they declare.
  Strings implied_differences;

  /// `text`, with the entry's name if it has one.
  std::string label(const std::string& text) const;
  /// What a variant must build for the tiers that run.
  Strings targets(const Variant& variant) const { return subject->tier_targets(variant, tiers); }
};

struct ConfiguredBuilds {
  std::vector<MatrixEntryBuilds> entries;
  /// With their compilers and options.
  std::vector<ArmRecord> arms;
  std::vector<BuildDifference> differences;
  /// The options in which the commits of a bisection differ.
  Strings undeclared_options;
  /// The tiers, metrics and cells, as far as they are known before anything is compiled.
  RunScope scope;
  /// Of all stages so far.
  RunJournal journal;
};

struct CompiledBuilds : ConfiguredBuilds {};

struct PreparedEntry : MatrixEntryBuilds {
  std::shared_ptr<PreparedBenchmark> benchmark;
};

/// Its run has all that is known before measuring.
struct PreparedExperiment : PinnedExperiment {
  std::vector<PreparedEntry> entries;

  const PreparedEntry& entry_of(const Cell& cell) const;
};

/// Turns every ref and change into a commit.
PinnedExperiment pin(const Experiment& experiment, PipelineContext& context,
                     PipelineOptions options = {});
/// Configures a build for each variant, and throws Refusal if the arms differ in an undeclared way.
ConfiguredBuilds configure(const PinnedExperiment& pinned, PipelineContext& context,
                           const fs::path& logs);
CompiledBuilds build(const ConfiguredBuilds& configured, PipelineContext& context);
/// Tries the program in every tier, and compares the code that the arms load.
PreparedExperiment prepare(const PinnedExperiment& pinned, const CompiledBuilds& builds,
                           PipelineContext& context);

/// Configures, builds and prepares.
PreparedExperiment make_ready(const PinnedExperiment& pinned, PipelineContext& context,
                              const fs::path& logs);

/// The pinned run with what its builds add.
Run describe_run(const PinnedExperiment& pinned, const ConfiguredBuilds& builds);
BenchmarkSetup benchmark_setup(const Experiment& experiment, const MatrixEntryBuilds& entry,
                               PipelineContext& context);

/// Returns the run with the records of the experiment's checks. Throws only if a check cannot be
/// started at all.
[[nodiscard]] Run run_checks(const PreparedExperiment& prepared, PipelineContext& context,
                             const fs::path& logs);
/// The run with what bench.perplexity asks for.
[[nodiscard]] Run measure_quality(const PreparedExperiment& prepared, const fs::path& logs);

/// Those of the arms that are built from sources.
std::vector<TreeReader> tree_readers(const Sources& sources);
/// Configures builds that will be compared, unless the cache has them all from one batch.
std::vector<cmake::Build> open_builds(const std::vector<cmake::BuildRequest>& requests,
                                      PipelineContext& context, const PipelineOptions& options);

}  // namespace ablab
