#pragma once

#include "build/objects_by_source.hpp"
#include "pipeline/measure.hpp"
#include "search/question.hpp"

namespace ablab {

/// Pins the commits that step `number` of a bisection compares.
PinnedExperiment pin_step(const Experiment& without_arms, const Bisection& bisection,
                          const StepQuestion& question, size_t number, PipelineContext& context,
                          PipelineOptions options);

/// Runs each step of a bisection as a separate run in the result's steps/ folder. A step that
/// measures pairs reuses no samples from other steps, because the machine's speed may drift. An
/// interrupted step resumes from its own samples.
class StepRunner {
public:
  /// Builds and compares the range's two ends, and chooses the table row to bisect. Throws if an
  /// end fails. Resuming skips the comparison, but builds the ends to get their build options.
  StepRunner(const Experiment& experiment, const PinnedExperiment& ends, Bisection& bisection,
             ResultFolder folder, PipelineContext& context);

  /// The source files used to build the range's two ends. If absent, any file may affect the build.
  const std::optional<cmake::ObjectsBySource>& objects_by_source() const {
    return m_objects_by_source;
  }

  /// Runs one step. A commit that fails to build or run is reported in the step. Throws only on an
  /// interrupt, or on a failure that cannot be blamed on a commit.
  BisectStep ask(const StepQuestion& question);

private:
  PreparedExperiment prepare_step(const PinnedExperiment& pinned, const ResultFolder& folder) const;
  BisectStep take(const StepQuestion& question, PreparedExperiment& prepared,
                  const ResultFolder& folder);
  BisectStep load(const StepQuestion& question, const PreparedExperiment& prepared,
                  const ResultFolder& folder);
  /// Whether this `load` step's commit has run before. If so, a failure is the machine's fault.
  bool has_worked(const StepQuestion& question) const;
  bool may_be_chance(const StepQuestion& question, const std::exception_ptr& failure) const;
  void blame_launch(const StepQuestion& question, const Run& run, const std::exception_ptr& failure,
                    BisectStep& step);
  std::optional<FollowedRow> followed_in(const Run& run) const;

  Experiment m_experiment;
  Bisection& m_bisection;
  ResultFolder m_folder;
  PipelineContext& m_context;
  std::vector<TreeReader> m_end_trees;
  /// The cell and the metric of the row that the search follows.
  std::optional<Cell> m_cell;
  std::string m_metric;
  std::optional<cmake::ObjectsBySource> m_objects_by_source;
};

}  // namespace ablab
