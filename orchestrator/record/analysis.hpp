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
  /// Empty without any pairs.
  std::optional<double> delta;
  /// Empty with fewer than two pairs.
  std::optional<Interval> interval;
  /// The standard deviation of the pairs' log ratios.
  double sd = 0;
};

enum class Outcome { unresolved, confirmed, refuted };

/// A function's self time (without callees) in one repetition, for the baseline and another arm.
struct FunctionTime {
  std::string name;
  bool changed = false;
  double baseline_s = 0;
  double time_s = 0;
  /// The fraction of the time difference between the arms that this function accounts for.
  double part = 0;
};

/// How the time of one kind of operation changed in a row.
struct OperationChange {
  Operation operation;
  /// The operation's share of the baseline's time, and its time in one baseline repetition.
  double share = 0;
  double baseline_s = 0;
  /// The relative change in time, so a speed-up is negative.
  Estimate estimate;
  Judgement judgement;

  double added_s() const { return baseline_s * estimate.delta.value_or(0); }
};

/// A placeholder for an inspection that has not been made.
inline Inspection not_inspected(const std::string& reason) {
  return {.output = {.remark = reason}, .profile = {.remark = reason}, .layout_remark = reason};
}

/// The mean CPU time of one launch.
struct CpuTime {
  double user_s = 0;
  double system_s = 0;
};

/// One metric of one arm against the baseline, in one cell.
struct Row {
  /// Indices into the run's lists.
  size_t cell = 0;
  size_t arm = 0;
  size_t metric = 0;
  Schedule schedule = Schedule::launches;
  /// Why the arms were not interleaved. Empty if they were, or if the user chose the schedule.
  std::string schedule_reason;
  Estimate estimate;
  /// If the arms were interleaved: a second estimate, from launches that ran without pauses.
  std::optional<Estimate> cross_check;
  /// The most that interleaving may have biased `estimate`, judging by `cross_check`.
  std::optional<double> possible_bias;
  /// Set if interleaving was given up: the estimate from the discarded interleaved pairs.
  std::optional<Estimate> rejected_turns;
  std::optional<double> baseline;
  std::optional<double> value;
  /// Only for commands.
  std::optional<CpuTime> baseline_cpu;
  std::optional<CpuTime> cpu;
  bool control = false;
  Judgement judgement;
  OutputCheck output;
  /// The share of the time spent in changed functions. Of the two arms' shares, the larger is kept.
  std::optional<double> changed_share;
  /// The functions that explain the most of the time difference come first.
  std::vector<FunctionTime> functions;
  /// Sorted by their time in the baseline, longest first.
  std::vector<OperationChange> operations;
  /// How many link layouts (placements of the code in the binary) the estimate covers.
  size_t layouts = 1;
  /// Set if the code was relinked: the estimates for the original layout and for the new layouts.
  std::optional<Estimate> as_built;
  std::optional<Estimate> across_layouts;
  /// For an undecided row: roughly how much more measuring time a verdict would need.
  std::optional<double> more_time_s;
  /// Failed launches in the cell, by arm. Failures caused by running the arms at once do not count.
  std::vector<size_t> failures;
  /// For `better` and `same`: how common a rare slow launch could be and still have been missed, at
  /// 95% confidence. For example, 30 pairs can miss a slowdown that hits 1 launch in 11.
  std::optional<double> unexcluded_bad_launches;
  std::optional<Prediction> prediction;
  std::optional<Outcome> outcome;

  /// The share of drafted tokens that were accepted; nothing if none were drafted.
  std::optional<double> acceptance;
  std::optional<double> baseline_acceptance;
  /// The number of pairs whose generated tokens were compared, the number whose tokens differed,
  /// and the position of the earliest differing token, counted from 1.
  size_t tokens_compared = 0;
  size_t tokens_diverged = 0;
  std::optional<size_t> diverges_at;

  Verdict verdict() const { return judgement.verdict(); }
  /// If the baseline is zero, the relative change is meaningless and reports do not show it.
  bool rises_from_zero() const { return baseline == 0 && value > 0; }
  bool is(Standing standing) const { return judgement.standing() == standing; }
};

struct RankedTier {
  std::string tier;
  double speed = 0;
  /// This tier's speed, compared with the fastest tier's.
  Estimate behind;
};

/// The baseline's tiers in one test, fastest first.
struct Ranking {
  /// The index of one of the test's cells.
  size_t cell = 0;
  std::vector<RankedTier> tiers;
};

/// What a run's samples say.
struct Analysis {
  Status status = Status::partial;
  std::vector<Row> rows;
  /// The range of the deltas in control rows, where both arms run identical code.
  std::optional<Interval> noise_floor;
  std::vector<Ranking> rankings;
  /// The other load on the machine (see Load), averaged over all pairs and weighted by time.
  double other_cpus = 0;
  double steal = 0;
  double measuring_s = 0;
  std::optional<GpuState> gpu;
  /// The part of the launches' time that went on loading a model and warming up.
  std::optional<double> loading_share;
  /// The warnings stored with the run, and those that follow from its samples.
  Warnings warnings;
};

}  // namespace ablab
