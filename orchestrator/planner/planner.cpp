#include "planner/planner.hpp"

#include <cmath>

#include "analysis/guards.hpp"
#include "stats/looks.hpp"

namespace ablab {
namespace {

constexpr size_t k_turns_per_whole_pair = 8;
constexpr size_t k_control_pairs = 48;

Goal goal_of(const Run& run, size_t cell, size_t arm) {
  return run.cells[cell].is_control(arm) && !run.measure.precision ? Goal::decided
                                                                   : Goal::decided_and_precise;
}

bool is_enough(const Run& run, size_t cell, Pairs pairs) {
  if (pairs.size() >= run.measure.max_pairs) {
    return true;
  }
  return look_at(pairs.size(), run.measure.min_pairs).pairs == pairs.size() &&
         std::ranges::all_of(speed_contrasts(run), [&](Contrast contrast) {
           return reaches(run, log_ratios(pairs, contrast), contrast.metric,
                          goal_of(run, cell, contrast.arm));
         });
}

/// Whether whole launches are on course for the wanted precision by twice the minimum count.
/// They assume less than turns, so they are preferred then.
bool is_quiet(const Run& run, Pairs whole) {
  return std::ranges::all_of(speed_contrasts(run), [&](Contrast contrast) {
    Summary ratios = log_ratios(whole, contrast);
    ratios.count = std::max(ratios.count, 2 * run.measure.min_pairs);
    const auto [low, high] = table_estimate(run, ratios, contrast.metric).interval.value();
    return (high - low) / 2 <= wanted_precision(run.measure, std::expm1(ratios.mean));
  });
}

bool wants_finer_cross_check(const Run& run, size_t cell, const CellSamples& samples) {
  if (!run.measure.cross_check || samples.launches.size() >= run.measure.max_pairs) {
    return false;
  }
  return std::ranges::any_of(speed_contrasts(run), [&](Contrast contrast) {
    const auto bias = bias_of_turns(samples, contrast);
    return !run.cells[cell].is_control(contrast.arm) && bias &&
           std::max(-bias->low, bias->high) > *run.measure.cross_check;
  });
}

CellPlan plan_whole_launches(const Run& run, size_t cell, const CellSamples& samples) {
  return is_enough(run, cell, samples.launches) ? CellPlan{} : CellPlan{PairKind::launches};
}

CellPlan plan_turns(const Run& run, size_t cell, const CellSamples& samples, Trust trust) {
  const size_t whole = samples.launches.size();
  const size_t turns = samples.turns.size();
  const bool enough = is_enough(run, cell, samples.turns);
  if (trust == Trust::doubtful) {
    // Either schedule may have been unlucky, so both get more pairs.
    const bool turns_behind = turns + k_opening_pairs <= whole && turns < run.measure.max_pairs;
    return {turns_behind ? PairKind::turns : PairKind::launches};
  }
  if (!enough) {
    return {whole * k_turns_per_whole_pair < turns ? PairKind::launches : PairKind::turns};
  }
  return wants_finer_cross_check(run, cell, samples) ? CellPlan{PairKind::launches} : CellPlan{};
}

}  // namespace

CellPlan plan_cell(const Run& run, size_t cell, const CellSamples& samples) {
  if (samples.warm_ups.empty()) {
    return {PairKind::warm_up};
  }
  if (only_whole_launches(run, cell, samples)) {
    return plan_whole_launches(run, cell, samples);
  }

  if (std::string obstacle = obstacle_to_turns(run, samples); !obstacle.empty()) {
    return {plan_whole_launches(run, cell, samples).next, obstacle};
  }

  const bool automatic = run.measure.schedule == Schedule::automatic;
  const Assessment assessment = assess_turns(run, cell, samples);
  if (automatic && assessment.trust == Trust::unsound) {
    return {plan_whole_launches(run, cell, samples).next, assessment.reason};
  }
  if (samples.launches.size() < k_opening_pairs) {
    return {PairKind::launches};
  }
  if (automatic && samples.turns.empty() && is_quiet(run, samples.launches)) {
    return plan_whole_launches(run, cell, samples);
  }
  return plan_turns(run, cell, samples, assessment.trust);
}

Planner::Planner(const Run& run, Samples samples)
    : m_run(run),
      m_samples(std::move(samples)),
      m_next(run.cells.size()),
      m_spent_s(run.cells.size()) {
  m_samples.resize(run.cells.size());
  for (size_t cell = 0; cell < m_samples.size(); ++cell) {
    m_samples[cell].for_each_pair([&](const Pair& pair) { m_spent_s[cell] += pair.wall_s; });
    m_next[cell] = plan_cell(run, cell, m_samples[cell]).next;
  }
}

std::optional<std::string> Planner::add(Pair pair) {
  const size_t cell = pair.cell;
  m_spent_s[cell] += pair.wall_s;
  m_samples[cell].add(std::move(pair));
  const CellPlan plan = plan_cell(m_run, cell, m_samples[cell]);
  m_next[cell] = plan.next;
  if (plan.fallback.empty()) {
    return std::nullopt;
  }
  m_samples[cell].fallback = plan.fallback;
  return plan.fallback;
}

std::vector<size_t> Planner::open_cells() const {
  // A control only shows the noise, so it needs no more pairs than the changed rows have.
  std::optional<size_t> control_limit;
  for (size_t cell = 0; cell < m_samples.size(); ++cell) {
    if (!m_run.cells[cell].is_all_controls()) {
      control_limit =
          std::max(control_limit.value_or(k_control_pairs), deciding_pairs(m_samples[cell]).size());
    }
  }
  std::vector<size_t> open;
  for (size_t cell = 0; cell < m_samples.size(); ++cell) {
    const bool served = control_limit && !m_run.measure.precision &&
                        m_run.cells[cell].is_all_controls() &&
                        deciding_pairs(m_samples[cell]).size() >= *control_limit;
    if (m_next[cell] && !served) {
      open.push_back(cell);
    }
  }
  return open;
}

std::optional<PairPlan> Planner::next_pair() const {
  const std::vector<size_t> open = open_cells();
  if (open.empty() || spent_s() >= m_run.measure.budget_s) {
    return std::nullopt;
  }
  // Cells take pairs round-robin until each has its minimum. Then the time is shared equally.
  const size_t cell = std::ranges::min(open, {}, [&](size_t candidate) {
    const CellSamples& samples = m_samples[candidate];
    const size_t round =
        samples.warm_ups.size() + std::min(samples.launches.size(), k_round_robin_pairs);
    const size_t pairs = std::min(deciding_pairs(samples).size(), m_run.measure.min_pairs);
    return std::tuple(round, pairs, m_spent_s[candidate]);
  });
  return plan_pair(m_run, cell, m_samples[cell], m_next[cell].value());
}

double Planner::spent_s() const {
  return sum(m_spent_s);
}

size_t Planner::finished_cells() const {
  return m_samples.size() - open_cells().size();
}

std::optional<double> Planner::seconds_left() const {
  double seconds = 0;
  for (const size_t cell : open_cells()) {
    const CellSamples& samples = m_samples[cell];
    if (samples.warm_ups.empty()) {
      return std::nullopt;
    }
    const Pairs pairs = deciding_pairs(samples);
    // The first few whole launches say little about how many turns it will take.
    size_t needed = std::max(3 * m_run.measure.min_pairs, pairs.size() + 1);
    if (pairs.size() >= m_run.measure.min_pairs) {
      needed = pairs.size() + 1;
      for (const Contrast contrast : speed_contrasts(m_run)) {
        needed =
            std::max(needed, pairs_to_reach(m_run, log_ratios(pairs, contrast), contrast.metric,
                                            goal_of(m_run, cell, contrast.arm))
                                 .value_or(m_run.measure.max_pairs));
      }
    }
    needed = std::max(std::min(needed, m_run.measure.max_pairs), pairs.size());
    seconds += static_cast<double>(needed - pairs.size()) *
               mean_wall_s(pairs.empty() ? Pairs(samples.warm_ups) : pairs);
  }
  return std::clamp(m_run.measure.budget_s - spent_s(), 0.0, seconds);
}

}  // namespace ablab
