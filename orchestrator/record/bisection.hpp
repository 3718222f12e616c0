#pragma once

#include <optional>

#include "base/text.hpp"
#include "stats/summary.hpp"

// A commit is referred to by its index in Bisection::history. A log ratio is log(later / earlier),
// where `later` and `earlier` are two commits' values of the metric being bisected.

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
  /// Compares three commits: the two ends of a range, and one between them (the probe).
  split,
  /// Measures a range again with fresh samples, once it cannot be split further.
  confirm,
  /// Checks the commits before or after a culprit for a second culprit.
  remaining_range,
  /// Compares the bad commit with a copy of it in which the culprit is reverted.
  revert,
  /// Compares the commits at both ends of a finding in every cell, to fill the report's table.
  table,
  /// Launches one commit once, and compares its value with the previous launch's.
  load,
};

enum class Answer {
  differs,
  /// The difference that was looked for is not there.
  same,
  /// The step's budget ran out.
  undecided,
  /// `earlier` and `later` say which half of a split range holds the difference.
  earlier,
  later,
  /// The range's ends differ, but the difference is spread over both halves in small parts.
  spread,
  skipped,
  /// A launch timed out, and that counts as slow.
  timed_out,
  /// The range moves the metric in the opposite direction to the one being searched for.
  opposite,
  /// The culprit cannot be reverted, because a later commit has already reverted it.
  undone,
  /// No published release exists for the commit that was to be tested.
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
  /// The metric's value in a `load` step's single launch. If `load` steps follow the `ends` step,
  /// that step stores the bad commit's last value here as their starting point.
  std::optional<double> reading;
};

/// The row that the search tracks, chosen from the comparison of the good and bad commits.
struct FollowedRow {
  size_t cell = 0;
  size_t metric = 0;
  std::string name;
  /// From the good commit to the bad one: whether the metric rises, and whether it gets worse.
  bool rises = false;
  bool is_loss = true;
};

enum class FindingKind {
  commit,
  /// The culprit is one of several commits, which could not be tested separately.
  range,
  /// The difference builds up over several commits, each too small to single out.
  spread,
  /// The search stopped here without proof.
  unresolved,
  /// A commit that works against the overall difference, such as a gain within a net loss.
  offset,
  /// A culprit whose effect a later commit reverted or cancelled.
  undone,
};

/// A part of the history that holds some of the difference: the commits after `from`, up to `to`.
struct Finding {
  FindingKind kind = FindingKind::commit;
  size_t from = 0;
  size_t to = 0;
  /// Empty if the culprit was identified by a timeout instead of a measurement.
  std::optional<Summary> log_ratio;
  /// The finding's share of the whole difference, and the half-width of the share's 95% interval.
  /// The share can exceed 1 if other commits offset part of this finding's effect.
  std::optional<double> share;
  double share_half_width = 0;
  std::optional<Answer> revert;
  /// The index of the step whose samples give this finding's table.
  std::optional<size_t> table_step;

  bool is_proven() const { return kind == FindingKind::commit || kind == FindingKind::range; }
};

enum class BisectStatus { undecided, none, range, found };

/// What a bisection of releases needs in order to continue with the commits between two releases.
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
  /// Set once the good and bad commits are shown to differ.
  std::optional<FollowedRow> followed;
  std::vector<BisectStep> steps;
  bool finished = false;
  BisectStatus status = BisectStatus::undecided;
  /// Proven findings come first, the largest first.
  std::vector<Finding> findings;
  /// Set if published releases are bisected instead of commits.
  std::optional<ReleaseSearch> releases;

  /// The first finding if it is proven, or else null.
  const Finding* culprit() const {
    return !findings.empty() && findings[0].is_proven() ? findings.data() : nullptr;
  }
  /// The culprit, but only in a search of releases.
  const Finding* culprit_release() const { return releases ? culprit() : nullptr; }
};

}  // namespace ablab
