#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/judgement.hpp"
#include "record/run.hpp"
#include "record/samples.hpp"

namespace ablab {

struct Interval {
  double low = 0;
  double high = 0;
};

/// The paired estimate of arm / baseline - 1.
struct Estimate {
  size_t pairs = 0;
  /// Needs one pair.
  std::optional<double> delta;
  /// Needs two.
  std::optional<Interval> interval;
  /// Of one pair's log ratio.
  double sd = 0;
};

enum class Outcome { unresolved, confirmed, refuted };

/// A function's own time in one repetition of each arm.
struct FunctionTime {
  std::string name;
  bool changed = false;
  double baseline_s = 0;
  double time_s = 0;
  /// Its part of the difference between the arms.
  double part = 0;
};

/// What became of one kind of operation in a row.
struct OperationChange {
  Operation operation;
  /// Of the baseline's time, and in one of its repetitions.
  double share = 0;
  double baseline_s = 0;
  /// Of the change in time.
  Estimate estimate;
  Judgement judgement;

  double added_s() const { return baseline_s * estimate.delta.value_or(0); }
};

/// What stands in for an inspection that has not been made.
inline Inspection not_inspected(const std::string& reason) {
  return {.output = {.remark = reason}, .profile = {.remark = reason}, .layout_remark = reason};
}

/// The mean of a launch.
struct CpuTime {
  double user_s = 0;
  double system_s = 0;
};

struct Row {
  /// Indices into the run's lists.
  size_t cell = 0;
  size_t arm = 0;
  size_t metric = 0;
  Schedule schedule = Schedule::launches;
  /// Why it has whole launches, unless they were asked for.
  std::string schedule_reason;
  Estimate estimate;
  /// Beside interleaved pairs, the whole launches' own estimate.
  std::optional<Estimate> cross_check;
  /// The largest bias of turns that the cross-check cannot exclude.
  std::optional<double> possible_bias;
  /// After a fallback, what the interleaved pairs had read.
  std::optional<Estimate> rejected_turns;
  std::optional<double> baseline;
  std::optional<double> value;
  /// Only for commands.
  std::optional<CpuTime> baseline_cpu;
  std::optional<CpuTime> cpu;
  bool control = false;
  Judgement judgement;
  OutputCheck output;
  /// The share of its time in changed functions, in the arm where that is larger.
  std::optional<double> changed_share;
  /// Those that explain the most of the difference first.
  std::vector<FunctionTime> functions;
  /// The longest first.
  std::vector<OperationChange> operations;
  /// How many link layouts its interval covers.
  size_t layouts = 1;
  /// If other layouts were measured: the estimate as built, and that across them.
  std::optional<Estimate> as_built;
  std::optional<Estimate> across_layouts;
  /// For an undecided row, the measuring time that would decide it if its figures held.
  std::optional<double> more_time_s;
  /// Failed launches in its cell, by arm. Arms that cannot run at once are not blamed for that.
  std::vector<size_t> failures;
  /// For `better` and `same`: the share of bad launches that so many pairs miss one time in 20.
  std::optional<double> unexcluded_bad_launches;
  std::optional<Prediction> prediction;
  std::optional<Outcome> outcome;

  /// Accepted over drafted tokens; nothing if none were drafted.
  std::optional<double> acceptance;
  std::optional<double> baseline_acceptance;
  /// In pairs; and the first token, counted from 1, that was ever not the baseline's.
  size_t tokens_compared = 0;
  size_t tokens_diverged = 0;
  std::optional<size_t> diverges_at;

  Verdict verdict() const { return judgement.verdict(); }
  /// Then its delta is only a very large number, and is not shown.
  bool rises_from_zero() const { return baseline == 0 && value > 0; }
  bool is(Standing standing) const { return judgement.standing() == standing; }
};

struct RankedTier {
  std::string tier;
  double speed = 0;
  /// Against the fastest tier.
  Estimate behind;
};

/// The baseline's tiers in one test, fastest first.
struct Ranking {
  /// One of the test's cells.
  size_t cell = 0;
  std::vector<RankedTier> tiers;
};

/// What a run's samples say.
struct Analysis {
  Status status = Status::partial;
  std::vector<Row> rows;
  /// The range of the controls' deltas.
  std::optional<Interval> noise_floor;
  std::vector<Ranking> rankings;
  /// Over all pairs, weighted by time.
  double other_cpus = 0;
  double steal = 0;
  double measuring_s = 0;
  std::optional<GpuState> gpu;
  /// The part of the launches' time that went on loading a model and warming up.
  std::optional<double> loading_share;
  /// The run's own, then those that follow from the samples.
  Warnings warnings;
};

}  // namespace ablab
