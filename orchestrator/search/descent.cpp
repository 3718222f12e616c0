#include "search/descent.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace ablab {
namespace {

/// Added to every likelihood (at most 1), so that one disturbed launch cannot rule out a commit.
constexpr double k_disturbed = 0.004;
/// Three pairs may agree by luck, so the noise is taken to be at least this part of the effect.
constexpr double k_least_noise = 1.0 / 6;
constexpr double k_worth_confirming = 0.9;
/// Scales down a commit's prior if it changes no compiled file, and again if it is outside --paths.
constexpr double k_unlikely = 0.01;
/// After this many failures in a row, a known working commit is launched to check the machine.
constexpr size_t k_suspicious_failures = 3;

}  // namespace

Descent::Descent(const std::vector<Candidate>& candidates, const BisectStep& ends)
    : m_probabilities(transformed(candidates,
                                  [](const Candidate& one) {
                                    return (one.compiled ? 1 : k_unlikely) *
                                           (one.wanted ? 1 : k_unlikely);
                                  })),
      m_effect(ends.log_ratios.at(0).mean),
      m_noise(std::max(ends.log_ratios[0].sd, k_least_noise * std::abs(m_effect))),
      m_last_commit(ends.commits[1]),
      m_last_reading(ends.reading.value()),
      m_loaded(ends.commits.begin(), ends.commits.end()) {
  m_probabilities[0] = 0;
  normalise();
}

void Descent::normalise() {
  const double total = sum(m_probabilities);
  for (double& probability : m_probabilities) {
    probability /= total;
  }
}

Descent::Gap Descent::likeliest_gap(const SearchState& state) const {
  Gap best;
  Gap gap;
  while (++gap.to < m_probabilities.size()) {
    gap.probability += m_probabilities[gap.to];
    if (state.can_test(gap.to)) {
      best = gap.probability > best.probability ? gap : best;
      gap = {gap.to, gap.to};
    }
  }
  return best;
}

Descent::Gap Descent::likely_range() const {
  Gap range;
  for (; range.probability <= (1 + k_worth_confirming) / 2; ++range.to) {
    range.from = range.probability < (1 - k_worth_confirming) / 2 ? range.to : range.from;
    range.probability += m_probabilities[range.to + 1];
  }
  return range;
}

std::optional<size_t> Descent::next_load(const SearchState& state) const {
  if (m_failures_in_a_row >= k_suspicious_failures) {
    return m_last_commit;
  }
  if (const Gap gap = likeliest_gap(state); gap.probability >= k_worth_confirming) {
    // These two commits are about to be compared in full. First check that each of them runs.
    const size_t end = m_loaded.contains(gap.from) ? gap.to : gap.from;
    return m_loaded.contains(end) ? std::nullopt : std::optional(end);
  }
  std::vector<double> up_to(m_probabilities.size());
  std::partial_sum(m_probabilities.begin(), m_probabilities.end(), up_to.begin());
  const Gap range = likely_range();
  std::vector<double> worths;
  for (size_t commit = 0; commit < up_to.size(); ++commit) {
    // Launching this commit tells whether the culprit lies between it and the last one launched.
    worths.push_back(bits_in(std::abs(up_to[commit] - up_to[m_last_commit])) *
                     chance_to_work(state, commit, range.from, range.to));
  }
  return std::ranges::max_element(worths) - worths.begin();
}

void Descent::record(const BisectStep& load) {
  if (!load.reading) {
    m_failures_in_a_row += load.launches > 0 ? 1 : 0;
    return;
  }
  const size_t commit = load.commits[0];
  const double change = std::log(*load.reading / m_last_reading);
  for (size_t culprit = 1; culprit < m_probabilities.size(); ++culprit) {
    const double expected =
        (commit >= culprit ? m_effect : 0) - (m_last_commit >= culprit ? m_effect : 0);
    m_probabilities[culprit] *=
        std::exp(-std::pow((change - expected) / m_noise, 2) / 2) + k_disturbed;
  }
  normalise();
  m_last_commit = commit;
  m_last_reading = *load.reading;
  m_loaded.insert(commit);
  m_failures_in_a_row = 0;
  ++m_loads;
}

void Descent::rule_out(const Gap& gap) {
  for (size_t commit = gap.from + 1; commit <= gap.to; ++commit) {
    m_probabilities[commit] *= k_disturbed * (1 - gap.probability + k_disturbed * k_disturbed);
  }
  normalise();
}

bool Descent::is_lost() const {
  return std::cmp_greater(m_loads, 4 * std::bit_width(m_probabilities.size()) + 8);
}

size_t Descent::suspects() const {
  const double collision = std::inner_product(m_probabilities.begin(), m_probabilities.end(),
                                              m_probabilities.begin(), 0.0);
  return static_cast<size_t>(std::lround(1 / collision));
}

}  // namespace ablab
