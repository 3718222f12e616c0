#pragma once

#include "build/objects_by_source.hpp"
#include "pipeline/measure.hpp"
#include "search/question.hpp"

namespace ablab {

/// Pins the commits that step `number` of a bisection compares.
PinnedExperiment pin_step(const Experiment& without_arms, const Bisection& bisection,
                          const StepQuestion& question, size_t number, PipelineContext& context,
                          PipelineOptions options);

/// Runs each step of a bisection as a separate run in the result's steps/ folder. A paired step
/// measures all its commits afresh, so drift in the machine between steps does not bias it. An
/// interrupted step resumes from its samples.
class StepRunner {
public:
  /// Builds the two ends, even on resuming, because they decide how later steps are built. Compares
  /// them unless that step is stored, and chooses the row to follow. Throws if an end fails.
  StepRunner(const Experiment& experiment, const PinnedExperiment& ends, Bisection& bisection,
             ResultFolder folder, PipelineContext& context);

  /// The source files that the builds of the two ends read; absent if any file may matter.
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
  /// Whether the step loads a commit that has run before, so that a failure is the machine's fault.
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
