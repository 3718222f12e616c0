#pragma once

#include <deque>

#include "bisect/probe.hpp"
#include "bisect/question.hpp"

namespace ablab {

/// Decides what a bisection asks next, from nothing but its steps so far. It builds and launches
/// nothing, so that real searches, resumed ones and simulations all go through it.
///
/// It enters a half only when that half has been seen to differ, which holds for several culprits
/// as for one. A posterior over the commits would have to assume how many there are.
class Search {
public:
  /// `candidates` has an entry for each place. `ends` must have found a difference.
  Search(std::vector<Candidate> candidates, Followed followed, const BisectStep& ends);

  /// Nothing when the search is over.
  std::optional<Question> next() const;
  void record(const BisectStep& step);

  /// If no step is skipped or taken back, and there is no other culprit.
  size_t steps_left() const;
  /// How many commits the present span still suspects.
  size_t suspects() const;
  std::vector<Finding> findings() const;
  BisectStatus status() const;

private:
  struct Span {
    size_t from = 0;
    size_t to = 0;
    std::optional<Summary> jump;
    /// What the next step looks for.
    double expected = 0;
  };

  std::optional<size_t> hanging_end(size_t from, size_t to) const;
  std::optional<Question> next_proof() const;
  void begin(size_t from, size_t to, const std::optional<Summary>& jump);
  void record_narrowing(const BisectStep& step);
  void record_rest(const BisectStep& step);
  void record_proof(const BisectStep& step);
  void enter(const BisectStep& split, Answer half);
  void go_back();
  void conclude(FindingKind kind, const std::optional<Summary>& jump);
  void give_up();
  void narrow_to_timeout(Finding& finding) const;

  Terrain m_terrain;
  Followed m_followed;
  std::set<size_t> m_hanging;
  /// Skipped for a timeout in a span whose ends both finish.
  std::set<size_t> m_passing_hangs;
  double m_whole = 0;
  size_t m_steps = 0;
  /// The span that is being searched, and the ever smaller ones inside it that were entered.
  Span m_root;
  std::vector<Span> m_path;
  size_t m_retreats = 0;
  bool m_reversed = false;
  std::deque<Span> m_rests;
  std::vector<Finding> m_findings;
  /// The jumps of all that is no finding. An empty one is unknown.
  std::vector<std::optional<Summary>> m_remainder;
};

}  // namespace ablab
