#pragma once

#include "build/objects_by_source.hpp"
#include "pipeline/measure.hpp"
#include "search/question.hpp"

namespace ablab {

/// Pins the commits that step `number` of a bisection compares.
PinnedExperiment pin_step(const Experiment& without_arms, const Bisection& bisection,
                          const StepQuestion& question, size_t number, PipelineContext& context,
                          PipelineOptions options);

/// Answers a bisection's questions, each by a run of its own in the result's steps/ folder.
/// A step that was cut short goes on from its samples.
class StepRunner {
public:
  /// Builds the ends, also on resuming, since the later steps are built the way that they were.
  /// Compares them unless that step is stored, and sets the followed row. Throws if an end fails.
  StepRunner(const Experiment& experiment, const PinnedExperiment& ends, Bisection& bisection,
             ResultFolder folder, PipelineContext& context);

  /// What the ends' builds read; nothing if any file of the tree may matter.
  const std::optional<cmake::ObjectsBySource>& objects_by_source() const {
    return m_objects_by_source;
  }

  /// A commit that fails is an answer. Throws only if interrupted, or if no commit is to blame.
  BisectStep ask(const StepQuestion& question);

private:
  PreparedExperiment prepare_step(const PinnedExperiment& pinned, const ResultFolder& folder) const;
  BisectStep take(const StepQuestion& question, PreparedExperiment& prepared,
                  const ResultFolder& folder);
  BisectStep load(const StepQuestion& question, const PreparedExperiment& prepared,
                  const ResultFolder& folder);
  /// Whether it loads a commit that has been measured, whose failure is then the machine's.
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
  /// Those of the followed row.
  std::optional<Cell> m_cell;
  std::string m_metric;
  std::optional<cmake::ObjectsBySource> m_objects_by_source;
};

}  // namespace ablab
