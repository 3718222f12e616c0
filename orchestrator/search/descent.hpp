#pragma once

#include "record/bisection.hpp"
#include "search/probe.hpp"

namespace ablab {

/// Finds one large step in a history with a single load of each commit that it tries.
///
/// Each load is compared with the load just before it, so a machine that changes its speed spoils
/// one comparison and no more. Every commit has a probability of being the culprit, which each
/// comparison updates. Plain bisection would never recover from one wrong answer. It only proposes
/// a suspect: fresh pairs must confirm it.
class Descent {
public:
  struct Gap {
    size_t from = 0;
    size_t to = 0;
    double probability = 0;
  };

  /// `ends` must have a reading.
  Descent(const std::vector<Candidate>& candidates, const BisectStep& ends);

  /// Nothing when the likeliest gap is ready to be confirmed.
  std::optional<size_t> next_load(const SearchState& state) const;
  /// Between two commits that can be tested.
  Gap likeliest_gap(const SearchState& state) const;
  void record(const BisectStep& load);
  void rule_out(const Gap& gap);

  /// Whether so many loads have not settled it that the history cannot be one large step.
  bool is_lost() const;
  /// The number of equally likely commits that would leave as much doubt.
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
