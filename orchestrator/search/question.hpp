#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

// Decides when a bisection step has measured enough, and what its answer is. Steps never reuse
// earlier timings, so it does no harm if the machine's speed changes between steps.

namespace ablab {

/// A commit may hang only now and then, so it needs this many pairs to count as not hanging.
constexpr size_t k_pairs_without_hang = 24;

struct StepQuestion {
  StepKind kind = StepKind::ends;
  std::vector<size_t> commits;
  /// The absolute log ratio that the step expects to find.
  double expected = 0;
  /// The commit at one end of the range, if it is known to time out. It is not launched again.
  std::optional<size_t> hanging;
  /// Whether the step looks for the opposite change, such as a gain while bisecting a loss.
  bool reversed = false;

  /// The commits that become arms.
  std::vector<size_t> launched() const;
  /// The commit under test in a `split` or `load` step; nothing for other kinds of step.
  std::optional<size_t> probe() const;
  /// Whether the step's answer only guides the search, and blames no commit.
  bool only_steers() const { return probe() || kind == StepKind::remaining_range; }
};

struct StepReading {
  Answer answer = Answer::undecided;
  std::vector<Summary> log_ratios;
  std::string remark;
  /// Set by an `ends` step: the row that the rest of the search will measure.
  std::optional<FollowedRow> followed;
  /// See BisectStep::reading.
  std::optional<double> last_value;
};

/// Answers the question without measuring if two of its commits built to identical code.
std::optional<StepReading> read_identities(const StepQuestion& question, const Run& run);

/// Whether the pair just added to `cell` settles the question. `followed` is the row being
/// bisected, with its cell index in this run. It is absent in the `ends` step.
bool is_settled(const StepQuestion& question, const std::optional<FollowedRow>& followed,
                const Run& run, const Samples& samples, size_t cell);

/// What the samples say when measuring has ended, for whatever reason.
StepReading read_samples(const StepQuestion& question, const std::optional<FollowedRow>& followed,
                         const Run& run, const Samples& samples);

}  // namespace ablab
