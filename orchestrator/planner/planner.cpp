#include "planner/planner.hpp"

#include <cmath>

#include "analysis/guards.hpp"
#include "analysis/layouts.hpp"
#include "stats/looks.hpp"

namespace ablab {
namespace {

constexpr size_t k_turns_per_whole_pair = 8;
constexpr size_t k_control_pairs = 48;
/// So many pairs miss a launch that goes wrong one time in ten in under 1% of runs. Where launches
/// are dear, the report names the rate that was not excluded instead.
constexpr size_t k_pairs_to_show_bad_launches = 48;
constexpr double k_time_to_show_bad_launches_s = 20;
constexpr size_t k_failures_to_give_up_turns = 2;
constexpr size_t k_failures_to_give_up_cell = 3;

Goal goal_of(const Run& run, size_t cell, size_t arm) {
  return run.cells[cell].is_control(arm) && !run.measure.precision ? Goal::decided
                                                                   : Goal::decided_and_precise;
}

bool is_enough(const Run& run, size_t cell, Pairs pairs) {
  if (pairs.size() >= run.measure.max_pairs) {
    return true;
  }
  const bool may_miss_bad_launches =
      run.rules > k_first_rules && pairs.size() < k_pairs_to_show_bad_launches &&
      mean_wall_s(pairs) * static_cast<double>(pairs.size()) < k_time_to_show_bad_launches_s;
  const auto is_finished = [&](Contrast contrast) {
    const Summary ratios = log_ratios(pairs, contrast);
    const Verdict verdict =
        verdict_of(run, table_estimate(run, ratios, contrast.metric), contrast.metric);
    if (may_miss_bad_launches && is_favourable(verdict) &&
        !run.cells[cell].is_control(contrast.arm)) {
      return false;
    }
    return reaches(run, ratios, contrast.metric, goal_of(run, cell, contrast.arm)) ||
           is_limited_by_rounding(run, ratios, contrast.metric);
  };
  return look_at(pairs.size(), run.measure.min_pairs).pairs == pairs.size() &&
         std::ranges::all_of(speed_contrasts(run), is_finished);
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
  return is_enough(run, cell, Pairs(samples.launches).subspan(samples.spent_launches))
             ? CellPlan{}
             : CellPlan{PairKind::launches};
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

CellPlan plan_as_built(const Run& run, size_t cell, const CellSamples& samples) {
  if (samples.warm_ups.empty()) {
    return {PairKind::warm_up};
  }
  if (run.measure.schedule == Schedule::launches && uses_turns(samples)) {
    return {PairKind::launches, "measure.schedule was changed"};
  }
  if (only_whole_launches(run, cell, samples)) {
    return plan_whole_launches(run, cell, samples);
  }

  if (std::string obstacle = obstacle_to_turns(run, samples); !obstacle.empty()) {
    return {plan_whole_launches(run, cell, samples).next, obstacle};
  }

  const bool automatic = run.measure.schedule == Schedule::automatic;
  if (automatic && run.measure.max_pairs < k_round_robin_pairs && samples.turns.empty()) {
    return plan_whole_launches(run, cell, samples);
  }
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

}  // namespace

CellPlan plan_cell(const Run& run, size_t cell, const CellSamples& samples) {
  CellPlan plan = plan_as_built(run, cell, samples);
  // Layouts come before more precision, so that a short budget still ends in a verdict.
  if (const size_t layout =
          plan.fallback.empty() ? next_layout(run, cell, samples, !plan.next) : 0) {
    return {uses_turns(samples) ? PairKind::turns : PairKind::launches, "", layout};
  }
  return plan;
}

Planner::Planner(const Run& run, Samples samples)
    : m_run(run), m_samples(std::move(samples)), m_cells(run.cells.size()) {
  m_samples.resize(run.cells.size());
  for (size_t cell = 0; cell < m_samples.size(); ++cell) {
    m_samples[cell].for_each_pair([&](const Pair& pair) { m_cells[cell].spent_s += pair.wall_s; });
    for (const FailedPair& failure : m_samples[cell].failures) {
      m_cells[cell].spent_s += failure.wall_s;
    }
    m_cells[cell].plan = plan_cell(run, cell, m_samples[cell]);
  }
}

std::optional<Fallback> Planner::add(Pair pair) {
  const size_t cell = pair.cell;
  CellState& state = m_cells[cell];
  state.spent_s += pair.wall_s;
  state.is_warm = true;
  state.failures_in_a_row = 0;
  m_samples[cell].add(std::move(pair));
  const CellPlan plan = plan_cell(m_run, cell, m_samples[cell]);
  state.plan = plan;
  return plan.fallback.empty() ? std::nullopt
                               : std::optional(fall_back(cell, plan.fallback, false));
}

std::optional<Fallback> Planner::add(const FailedPair& failure) {
  CellState& state = m_cells[failure.cell];
  state.spent_s += failure.wall_s;
  m_samples[failure.cell].failures.push_back(failure);
  ++state.failures_in_a_row;
  if (failure.kind == PairKind::turns && state.failures_in_a_row >= k_failures_to_give_up_turns) {
    state.failures_in_a_row = 0;
    return fall_back(failure.cell,
                     "launches fail when the arms take turns, as if they shared a file, a lock or "
                     "a port (" +
                         failure.cause + ")",
                     true);
  }
  // A timeout is too dear to repeat in a cell that has never worked.
  state.has_given_up = state.failures_in_a_row >= k_failures_to_give_up_cell ||
                       (failure.timed_out && m_samples[failure.cell].warm_ups.empty());
  return std::nullopt;
}

Fallback Planner::fall_back(size_t cell, const std::string& reason, bool excuses_failures) {
  CellSamples& samples = m_samples[cell];
  Fallback decision{cell, reason, m_run.rules > k_first_rules && !samples.turns.empty(),
                    excuses_failures};
  samples.add(decision);
  m_cells[cell].plan = plan_cell(m_run, cell, samples);
  return decision;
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
    if (m_cells[cell].plan.next && !has_given_up(cell) && !served) {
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
        m_cells[candidate].is_warm ? 1 + std::min(samples.launches.size(), k_round_robin_pairs) : 0;
    const size_t pairs = std::min(deciding_pairs(samples).size(), m_run.measure.min_pairs);
    return std::tuple(round, pairs, m_cells[candidate].spent_s);
  });
  const CellPlan plan = m_cells[cell].is_warm ? m_cells[cell].plan : CellPlan{PairKind::warm_up};
  return plan_pair(m_run, cell, m_samples[cell], plan.next.value(), plan.layout);
}

double Planner::spent_s() const {
  double total_s = 0;
  for (const CellState& cell : m_cells) {
    total_s += cell.spent_s;
  }
  return total_s;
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
