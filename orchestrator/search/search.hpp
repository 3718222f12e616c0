#pragma once

#include <deque>

#include "search/descent.hpp"
#include "search/question.hpp"

namespace ablab {

/// Decides a bisection's next step from its steps so far. It builds and launches nothing, so real
/// searches, resumed ones and simulations can all use it.
///
/// The search enters a half of a range only after measuring a difference across that half. This
/// works for any number of culprits. If models load slowly and the effect is large, the search
/// first tries a Descent, which is cheaper but assumes a single culprit.
class Search {
public:
  enum class History { commits, releases };

  /// `candidates` has an entry for each commit. `ends` must have found a difference.
  Search(std::vector<Candidate> candidates, FollowedRow followed, const BisectStep& ends,
         History history = History::commits);

  /// Nothing when the search is over.
  std::optional<StepQuestion> next() const;
  void record(const BisectStep& step);

  /// An estimate. It assumes one culprit, no skipped commits and no backtracking.
  size_t steps_left() const;
  /// How many commits in the current range are still suspects.
  size_t suspects() const;
  std::vector<Finding> findings() const;
  BisectStatus status() const;

private:
  struct Range {
    size_t from = 0;
    size_t to = 0;
    std::optional<Summary> log_ratio;
    /// The size of the log ratio that the next step looks for.
    double expected = 0;
  };

  std::optional<size_t> hanging_end(size_t from, size_t to) const;
  std::optional<StepQuestion> next_proof() const;
  void begin(size_t from, size_t to, const std::optional<Summary>& log_ratio);
  void record_descent(const BisectStep& step);
  void record_narrowing(const BisectStep& step);
  void record_remaining_range(const BisectStep& step);
  void record_proof(const BisectStep& step);
  void enter(const BisectStep& split, Answer half);
  void go_back();
  void conclude(FindingKind kind, const std::optional<Summary>& log_ratio);
  void give_up();
  void narrow_to_timeout(Finding& finding) const;

  SearchState m_state;
  FollowedRow m_followed;
  std::optional<Descent> m_descent;
  bool m_can_revert;
  std::set<size_t> m_hanging;
  /// Commits that were skipped for a timeout, in a range where neither end times out.
  std::set<size_t> m_passing_hangs;
  double m_whole = 0;
  size_t m_steps = 0;
  /// `m_root` is the range being searched. `m_path` is the stack of nested ranges entered so far.
  Range m_root;
  std::vector<Range> m_path;
  size_t m_retreats = 0;
  bool m_reversed = false;
  std::deque<Range> m_remaining_ranges;
  std::vector<Finding> m_findings;
  /// The log ratio, if measured, across each range that will not be searched. These are needed to
  /// compute each finding's share of the whole change.
  std::vector<std::optional<Summary>> m_remainder;
};

}  // namespace ablab
