#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

// When a step of a bisection has measured enough, and what it then says.

namespace ablab {

/// A commit may hang only now and then, so it takes this many pairs to clear one.
constexpr size_t k_pairs_without_hang = 24;

struct StepQuestion {
  StepKind kind = StepKind::ends;
  std::vector<size_t> commits;
  /// The size of the log ratio that is looked for.
  double expected = 0;
  /// The end of a split that is known to time out, and so is not launched.
  std::optional<size_t> hanging;
  /// It looks for a change against the followed direction.
  bool reversed = false;

  /// The commits that become arms.
  std::vector<size_t> launched() const;
  /// The one that may never have been tried, if there is one.
  std::optional<size_t> probe() const;
  /// Whether its answer blames no commit.
  bool only_steers() const { return probe() || kind == StepKind::remaining_range; }
};

struct StepReading {
  Answer answer = Answer::undecided;
  std::vector<Summary> log_ratios;
  std::string remark;
  /// The row that an `ends` step would follow.
  std::optional<FollowedRow> followed;
  /// As BisectStep::reading.
  std::optional<double> last_value;
};

/// The answer that needs no launch, because arms load identical code.
std::optional<StepReading> read_identities(const StepQuestion& question, const Run& run);

/// Whether the pair just added to `cell` settles the question. `followed` gives the cell's index
/// in this run, and is absent for the ends.
bool is_settled(const StepQuestion& question, const std::optional<FollowedRow>& followed,
                const Run& run, const Samples& samples, size_t cell);

/// What the samples say when measuring has ended, for whatever reason.
StepReading read_samples(const StepQuestion& question, const std::optional<FollowedRow>& followed,
                         const Run& run, const Samples& samples);

}  // namespace ablab
