#pragma once

#include <optional>

#include "base/text.hpp"
#include "stats/summary.hpp"

// A *place* is an index into a bisection's history. A *jump* is the log ratio of the followed
// metric between two places, the later over the earlier.

namespace ablab {

struct Revision {
  std::string commit;
  std::string subject;
  bool is_merge = false;
};

enum class StepKind {
  /// Good against bad, in every cell.
  ends,
  /// A span's two ends and a probe between them.
  split,
  /// A span that cannot be split further, on fresh samples.
  confirm,
  /// What lies to one side of a finding.
  rest,
  /// Bad, without and with a culprit.
  revert,
  /// A finding, in every cell.
  table,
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
  /// A rest differs, but in the other direction.
  opposite,
  /// There is nothing to revert, as a later commit has done that.
  undone,
};

struct BisectStep {
  StepKind kind = StepKind::ends;
  /// Oldest first. For a revert, the culprit's parent and the culprit.
  std::vector<size_t> places;
  Answer answer = Answer::undecided;
  /// From each place to the next; none if nothing was measured.
  std::vector<Summary> jumps;
  /// The place that failed or timed out.
  std::optional<size_t> faulty;
  std::string remark;
  size_t launches = 0;
  double build_s = 0;
  double measure_s = 0;
};

/// The row of the ends that the search follows.
struct Followed {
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
  /// It moves the metric the other way.
  offset,
  /// It had the effect, but does not have it at the bad end.
  undone,
};

/// A part of the history that holds some of the difference: the commits after `from`, up to `to`.
struct Finding {
  FindingKind kind = FindingKind::commit;
  size_t from = 0;
  size_t to = 0;
  /// Nothing for a timeout.
  std::optional<Summary> jump;
  /// Its part of the whole difference, and the half-width of that at 95%.
  std::optional<double> share;
  double share_reach = 0;
  std::optional<Answer> revert;
  /// The step whose samples give its table.
  std::optional<size_t> table_step;

  bool is_proven() const { return kind == FindingKind::commit || kind == FindingKind::range; }
};

enum class BisectStatus { undecided, none, range, found };

struct Bisection {
  /// By which --resume finds it.
  std::string fingerprint;
  /// From good to bad, each a parent of the next.
  std::vector<Revision> history;
  Strings paths;
  bool timeout_is_slow = false;
  /// Known once the ends differ.
  std::optional<Followed> followed;
  std::vector<BisectStep> steps;
  bool finished = false;
  BisectStatus status = BisectStatus::undecided;
  /// Proven ones first, and the largest first among those.
  std::vector<Finding> findings;
};

}  // namespace ablab
