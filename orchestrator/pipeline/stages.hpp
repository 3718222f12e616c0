#pragma once

#include "bench/benchmark.hpp"
#include "pipeline/context.hpp"
#include "source/sources.hpp"

// The stages before measuring: pin, configure, build, prepare. Each takes the results of earlier
// stages and returns a new type, so calling them in the wrong order does not compile. measure.hpp
// has the stages that follow.

namespace ablab {

/// The ways in which a bisection step differs from an ordinary run.
struct PipelineOptions {
  /// If true, differing CMake configurations cause a warning instead of a refusal. Also, a launch
  /// that times out ends the measuring. Both events may be the regression that is being bisected.
  bool across_commits = false;
  /// Skips inspecting the cells. Also skips the diff and the list of changed functions, which are
  /// slow to compute for distant commits.
  bool brief = false;
  /// True if the step only narrows the search and blames no commit. Such a step may reuse builds
  /// from earlier steps. Other steps need arms that were built together.
  bool only_steers = false;
  /// If set, default build options are read from these source trees, not from the arms' trees. The
  /// check that CMake used each of the user's options is then skipped.
  std::vector<TreeReader> reference_trees;
  /// The only cell to build for and measure.
  std::optional<Cell> only;
  /// If set, the only case of a suite to measure.
  std::string only_metric;
};

struct PinnedExperiment {
  /// Refs are replaced by full commit ids, so that a rerun uses the same sources.
  Experiment experiment;
  PipelineOptions options;
  Sources sources;
  /// Only partly filled in: the request, the sources, the arms' commits and the fingerprint.
  Run run;
};

/// The arms under one entry of the matrix. Without a matrix, there is one entry with no name.
struct MatrixEntryBuilds {
  std::string name;
  /// The options of build.cmake, merged with those of the matrix entry.
  Options cmake;
  std::shared_ptr<const Subject> subject;
  /// One for each arm.
  std::vector<Variant> variants;
  std::vector<Tier> tiers;
  fs::path logs;
  /// CMake options that may differ between the arms, as a side effect of options that the user set.
  Strings implied_differences;

  /// `text`, with the entry's name if it has one.
  std::string label(const std::string& text) const;
  /// The build targets that `variant` needs for the tiers that are not skipped.
  Strings targets(const Variant& variant) const { return subject->tier_targets(variant, tiers); }
};

struct ConfiguredBuilds {
  std::vector<MatrixEntryBuilds> entries;
  /// The pinned arms, with their compilers and CMake options filled in.
  std::vector<ArmRecord> arms;
  std::vector<BuildDifference> differences;
  /// CMake options whose values differ between a bisection's commits.
  Strings undeclared_options;
  /// The tiers, metrics and cells, as far as they are known before anything is compiled.
  RunScope scope;
  /// The warnings and timings of all stages so far.
  RunJournal journal;
};

struct CompiledBuilds : ConfiguredBuilds {};

struct PreparedEntry : MatrixEntryBuilds {
  std::shared_ptr<PreparedBenchmark> benchmark;
};

/// An experiment that is ready to measure. `run` holds everything that is known beforehand.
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

PreparedExperiment make_ready(const PinnedExperiment& pinned, PipelineContext& context,
                              const fs::path& logs);

/// Returns the pinned run, extended with what configuring and building have found.
Run describe_run(const PinnedExperiment& pinned, const ConfiguredBuilds& builds);
BenchmarkSetup benchmark_setup(const Experiment& experiment, const MatrixEntryBuilds& entry,
                               PipelineContext& context);

/// Returns the run with the checks' results added. Throws only if a check cannot be started.
[[nodiscard]] Run run_checks(const PreparedExperiment& prepared, PipelineContext& context,
                             const fs::path& logs);
/// Returns the run with the perplexity measurements that bench.perplexity asks for, if any.
[[nodiscard]] Run measure_quality(const PreparedExperiment& prepared, const fs::path& logs);

/// Returns a reader of the source tree for each arm that is built from sources.
std::vector<TreeReader> tree_readers(const Sources& sources);
/// Configures builds that will be compared. Reuses cached builds only if all were made together.
std::vector<cmake::Build> open_builds(const std::vector<cmake::BuildRequest>& requests,
                                      PipelineContext& context, const PipelineOptions& options);

}  // namespace ablab
