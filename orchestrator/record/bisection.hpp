#pragma once

#include <optional>

#include "base/text.hpp"
#include "stats/summary.hpp"

// Commits are named by their index in the bisection's history. A log ratio is that of the followed
// metric between two commits, the later over the earlier.

namespace ablab {

struct HistoryCommit {
  /// A commit id, or the tag of a release.
  std::string commit;
  std::string subject;
  bool is_merge = false;
};

enum class StepKind {
  /// The good commit against the bad one, in every cell.
  ends,
  /// A range's two ends and a probe, which is a commit between them.
  split,
  /// A range that cannot be split further, measured again on fresh samples.
  confirm,
  /// The commits on one side of a finding, which may hold a second culprit.
  remaining_range,
  /// The bad commit, without and with a culprit.
  revert,
  /// A finding's two ends, in every cell, for the report's table.
  table,
  /// One launch of one commit, which is compared with the launch before it.
  load,
};

enum class Answer {
  differs,
  /// The difference that was looked for is not there.
  same,
  /// The step's budget ran out.
  undecided,
  /// The half of a split that shows the difference.
  earlier,
  later,
  /// A split's ends differ, but neither half does by more than the margin.
  spread,
  skipped,
  /// A launch timed out, and that counts as slow.
  timed_out,
  /// A remaining range differs, but in the other direction.
  opposite,
  /// There is nothing to revert, as a later commit has done that.
  undone,
  /// The probe has no release.
  missing,
  /// A `load` step ran and measured its commit.
  measured,
};

struct BisectStep {
  StepKind kind = StepKind::ends;
  /// Oldest first. For a revert, the culprit's parent and the culprit.
  std::vector<size_t> commits;
  Answer answer = Answer::undecided;
  /// Element i compares commits[i + 1] with commits[i]. Empty if nothing was measured.
  std::vector<Summary> log_ratios;
  /// The commit that failed or timed out.
  std::optional<size_t> faulty;
  std::string remark;
  size_t launches = 0;
  double build_s = 0;
  double measure_s = 0;
  /// For a `load` step, the value of the followed metric. For the `ends` step, its value in the
  /// newer end's last launch, set only if the search continues with `load` steps.
  std::optional<double> reading;
};

/// The row that the search tracks, chosen from the comparison of the good and bad commits.
struct FollowedRow {
  size_t cell = 0;
  size_t metric = 0;
  std::string name;
  /// From good to bad: whether the metric rises, and whether that is a loss.
  bool rises = false;
  bool is_loss = true;
};

enum class FindingKind {
  commit,
  /// Untestable commits hide the culprit.
  range,
  /// No one commit costs more than the margin.
  spread,
  /// The search stopped here without proof.
  unresolved,
  /// A change that moves the metric in the opposite direction.
  offset,
  /// A change that had the effect, but a later commit reverted or cancelled it.
  undone,
};

/// A part of the history that holds some of the difference: the commits after `from`, up to `to`.
struct Finding {
  FindingKind kind = FindingKind::commit;
  size_t from = 0;
  size_t to = 0;
  /// Empty if the finding rests on a timeout.
  std::optional<Summary> log_ratio;
  /// The finding's share of the whole difference, and the half-width of its 95% interval. Gains
  /// elsewhere in the history can put the share above 1.
  std::optional<double> share;
  double share_half_width = 0;
  std::optional<Answer> revert;
  /// The index of the step whose samples give this finding's table.
  std::optional<size_t> table_step;

  bool is_proven() const { return kind == FindingKind::commit || kind == FindingKind::range; }
};

enum class BisectStatus { undecided, none, range, found };

/// What is needed to continue a bisection of releases on the commits between two of them.
struct ReleaseSearch {
  /// The URL of the source repository.
  std::string url;
  /// The command-line arguments that say what is measured.
  Strings arguments;
  /// The commits of the first finding, oldest first. Empty if they could not be looked up.
  std::vector<HistoryCommit> commits;
};

struct Bisection {
  /// The fingerprint of the run that compares the ends.
  std::string fingerprint;
  /// From good to bad, each a parent of the next.
  std::vector<HistoryCommit> history;
  Strings paths;
  bool timeout_is_slow = false;
  /// Known once the ends differ.
  std::optional<FollowedRow> followed;
  std::vector<BisectStep> steps;
  bool finished = false;
  BisectStatus status = BisectStatus::undecided;
  /// Proven findings come first, the largest first.
  std::vector<Finding> findings;
  /// Set if the history is one of releases.
  std::optional<ReleaseSearch> releases;
};

}  // namespace ablab
