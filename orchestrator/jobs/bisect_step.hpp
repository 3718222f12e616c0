#pragma once

#include "build/objects_by_source.hpp"
#include "pipeline/measuring.hpp"
#include "search/question.hpp"

namespace ablab {

/// Answers a bisection's questions, each by a run of its own in the result's steps/ folder.
/// A step that was cut short goes on from its samples.
class StepRunner {
public:
  StepRunner(const Experiment& experiment, Bisection& bisection, ResultFolder folder,
             git::Upstreams& upstreams, Cache& cache, RunLog& log);

  /// Comes first, also on resuming, as the later steps build the way that the ends were built.
  /// Takes the step unless it is stored, and sets what is followed. Throws if an end fails.
  void compare_ends();
  /// What the ends' builds read; nothing if any file of the tree may matter.
  const std::optional<cmake::ObjectsBySource>& objects_by_source() const {
    return m_objects_by_source;
  }

  /// A commit that fails is an answer. Throws only if interrupted, or if no commit is to blame.
  BisectStep ask(const StepQuestion& question);

private:
  Experiment experiment_for(const StepQuestion& question, size_t number) const;
  void set_up(Lab& lab, const ResultFolder& folder) const;
  BisectStep take(const StepQuestion& question, Lab& lab, const ResultFolder& folder);
  bool may_be_chance(const StepQuestion& question, const std::exception_ptr& failure) const;
  void blame_launch(const StepQuestion& question, const Run& run, const std::exception_ptr& failure,
                    BisectStep& step);
  void blame_unequal_work(const StepQuestion& question, const Samples& samples,
                          BisectStep& step) const;
  std::optional<FollowedRow> followed_in(const Run& run) const;

  const Experiment& m_experiment;
  Bisection& m_bisection;
  ResultFolder m_folder;
  git::Upstreams& m_upstreams;
  Cache& m_cache;
  RunLog& m_log;
  std::map<std::string, Recipe> m_recipes;
  std::optional<Cell> m_cell;
  std::string m_metric;
  std::optional<cmake::ObjectsBySource> m_objects_by_source;
};

}  // namespace ablab
