#pragma once

#include "record/bisection.hpp"
#include "search/probe.hpp"

namespace ablab {

/// Finds the commit behind one large change in speed, with a single launch (a "load") of each
/// commit that it tries. The result is only a suspect, which fresh pairs must confirm.
///
/// Each load is compared with the previous one, so a change in the machine's speed spoils only one
/// comparison. Each comparison updates every commit's probability of being the culprit. Unlike
/// plain bisection, the search can therefore recover from a wrong answer.
class Descent {
public:
  struct Gap {
    size_t from = 0;
    size_t to = 0;
    double probability = 0;
  };

  /// `ends` must have a reading.
  Descent(const std::vector<Candidate>& candidates, const BisectStep& ends);

  /// The commit to launch next; nothing once likeliest_gap() is likely enough to be confirmed.
  std::optional<size_t> next_load(const SearchState& state) const;
  /// The range between two neighbouring testable commits that most likely holds the culprit.
  Gap likeliest_gap(const SearchState& state) const;
  void record(const BisectStep& load);
  void rule_out(const Gap& gap);

  /// Whether the search has run too long. The cause is then probably not one large change.
  bool is_lost() const;
  /// The effective number of suspects, 1 / sum(p * p). It is n if n commits are equally likely.
  size_t suspects() const;

private:
  void normalise();
  Gap likely_range() const;

  /// By commit index.
  std::vector<double> m_probabilities;
  double m_effect;
  double m_noise;
  size_t m_last_commit;
  double m_last_reading;
  std::set<size_t> m_loaded;
  size_t m_loads = 0;
  size_t m_failures_in_a_row = 0;
};

}  // namespace ablab
