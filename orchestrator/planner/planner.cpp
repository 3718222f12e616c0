#include "planner/planner.hpp"

#include <fmt/format.h>

#include <utility>

#include "record/kinds.hpp"

namespace ablab {
namespace {

constexpr size_t k_control_pairs = 48;
/// A control may stop early once it has run for k_control_s. By then, the controls together must
/// have had k_controls_share of the time spent on the other cells.
constexpr double k_control_s = 6;
constexpr double k_controls_share = 0.1;
/// A cell gets this many times less measuring time once each of its rows is decided or precise.
constexpr double k_waiting_factor = 4;
constexpr double k_near_verdict_s = 3;
constexpr size_t k_failures_to_give_up_cell = 3;
/// Cells are inspected before any timing if that takes no more than this share of the budget.
constexpr double k_early_inspection_share = 0.2;
/// In a table of up to this many cells, every cell gets a pair even if that exceeds the budget.
constexpr size_t k_cells_that_all_get_a_figure = 32;

Samples for_all_cells(Samples samples, const Run& run) {
  samples.resize(run.cells.size());
  return samples;
}

size_t count_pairs(const CellSamples& samples) {
  return samples.launches.size() + samples.interleaved.size() + samples.relinked.size();
}

}  // namespace

Planner::Planner(const Run& run, Samples samples)
    : m_run(run),
      m_samples(for_all_cells(std::move(samples), run)),
      m_judge(run, m_samples),
      m_cells(run.cells.size()) {
  for (size_t cell = 0; cell < m_cells.size(); ++cell) {
    plan(cell);
  }
}

void Planner::plan(size_t cell) {
  CellState& state = m_cells[cell];
  const Evidence evidence = m_judge.evidence(cell);
  state.needs = m_judge.needs_of(cell);
  state.plan = plan_cell(evidence, state.needs);
  state.spent_s = spent_on(evidence.samples);
  state.to_finish_s.reset();
  state.has_shown_the_noise = (evidence.cell().is_all_controls() || evidence.cell().is_quick) &&
                              has_shown_the_noise(evidence);
}

void Planner::update(size_t cell) {
  const bool concerns_all = m_judge.update(cell);
  plan(cell);
  // Cells share a variance estimate, so new samples can make a finished cell need more pairs.
  if (concerns_all || open_cells().empty()) {
    for (size_t other = 0; other < m_cells.size(); ++other) {
      plan(other);
    }
  }
}

void Planner::add_inspection(size_t cell) {
  update(cell);
}

std::optional<Fallback> Planner::add(Pair pair) {
  const size_t cell = pair.cell;
  CellState& state = m_cells[cell];
  state.is_warm = true;
  state.failures_in_a_row = 0;
  state.failed_interleaved_in_a_row =
      is_interleaved(pair.kind) ? 0 : state.failed_interleaved_in_a_row;
  state.has_just_failed_interleaved = false;
  m_samples[cell].add(std::move(pair));
  update(cell);
  const std::string reason = state.plan.fallback;
  return reason.empty() ? std::nullopt : std::optional(fall_back(cell, reason));
}

std::optional<Fallback> Planner::add(const FailedPair& failure) {
  CellState& state = m_cells[failure.cell];
  m_samples[failure.cell].failures.push_back(failure);
  state.has_just_failed_interleaved = is_interleaved(failure.kind);
  ++(state.has_just_failed_interleaved ? state.failed_interleaved_in_a_row
                                       : state.failures_in_a_row);
  // Timeouts are slow, so one is enough to give up on a cell that has never worked.
  state.has_given_up = state.failures_in_a_row >= k_failures_to_give_up_cell ||
                       (failure.timed_out && !m_samples[failure.cell].has_pairs());
  if (state.has_just_failed_interleaved &&
      state.failed_interleaved_in_a_row >= Policy::k_failures_to_show_conflict) {
    return fall_back(failure.cell,
                     fmt::format("launches fail when the sides {} ({})",
                                 failure.kind == PairKind::turns
                                     ? "take turns, as if they shared a file, a lock or a port"
                                     : "are loaded together",
                                 failure.cause));
  }
  plan(failure.cell);
  return std::nullopt;
}

Fallback Planner::fall_back(size_t cell, const std::string& reason) {
  Fallback decision{cell, reason, !m_samples[cell].interleaved.empty()};
  m_samples[cell].add(decision);
  plan(cell);
  return decision;
}

std::vector<size_t> Planner::open_cells() const {
  // A control only shows the noise, so it needs no more pairs than the changed rows have.
  std::optional<size_t> control_limit;
  double controls_s = 0;
  double changed_s = 0;
  for (size_t cell = 0; cell < m_samples.size(); ++cell) {
    if (m_run.cells[cell].is_all_controls()) {
      controls_s += m_cells[cell].spent_s;
    } else {
      changed_s += m_cells[cell].spent_s;
      control_limit =
          std::max(control_limit.value_or(k_control_pairs), deciding_pairs(m_samples[cell]).size());
    }
  }
  const auto is_served = [&](size_t cell) {
    const CellState& state = m_cells[cell];
    const size_t pairs = deciding_pairs(m_samples[cell]).size();
    if (m_run.cells[cell].is_quick && state.has_shown_the_noise &&
        pairs >= m_run.measure.min_pairs) {
      return true;
    }
    return control_limit && !m_run.measure.precision && m_run.cells[cell].is_all_controls() &&
           (pairs >= *control_limit || (state.has_shown_the_noise && state.spent_s >= k_control_s &&
                                        controls_s >= k_controls_share * changed_s));
  };
  std::vector<size_t> open;
  for (size_t cell = 0; cell < m_samples.size(); ++cell) {
    if (m_cells[cell].plan.next && !has_given_up(cell) && !is_served(cell)) {
      open.push_back(cell);
    }
  }
  return open;
}

std::optional<std::pair<size_t, Planner::Urgency>> Planner::most_urgent_cell() const {
  std::vector<size_t> open = open_cells();
  // Cells that have not been launched are taken to cost what the others do.
  double pairs_s = 0;
  double pairs = 0;
  for (size_t cell = 0; cell < m_cells.size(); ++cell) {
    pairs_s += m_cells[cell].spent_s;
    pairs += static_cast<double>(count_pairs(m_samples[cell]) + m_samples[cell].warm_ups.size());
  }
  const auto seconds_until = [&](size_t rounds) {
    size_t missing = 0;
    for (const size_t cell : open) {
      const size_t own = rounds - std::min(count_pairs(m_samples[cell]), rounds);
      missing += own + (own > 0 && needs_warm_up(cell) ? 1 : 0);
    }
    return static_cast<double>(missing) * pairs_s / std::max(pairs, 1.0);
  };
  const bool all_get_a_figure = m_cells.size() <= k_cells_that_all_get_a_figure;
  const double left_s =
      m_run.measure.budget_s - spent_s() - (all_get_a_figure ? seconds_until(1) : 0);
  if (left_s <= 0) {
    std::erase_if(open, [&](size_t cell) {
      return m_samples[cell].has_counted_pairs() || !all_get_a_figure;
    });
  }
  if (open.empty()) {
    return std::nullopt;
  }
  // The first pairs are taken round-robin, so that all cells see the same machine conditions. If
  // the budget is too short for that, the cells run one by one, with two or three pairs each.
  const size_t rounds = m_run.measure.min_pairs + 2;
  const bool goes_in_step = seconds_until(rounds) <= left_s;

  const auto rank = [&](size_t cell) {
    const CellState& state = m_cells[cell];
    const size_t own = count_pairs(m_samples[cell]);
    if (goes_in_step && (!state.is_warm || own < rounds)) {
      return std::tuple(Urgency::opening, state.is_warm ? own + 1 : 0, state.spent_s);
    }
    if (own < (state.needs.to_verdict_s < HUGE_VAL ? Policy::k_pairs_to_decide_large_effect
                                                   : Policy::k_pairs_for_interval)) {
      return std::tuple(Urgency::opening, cell, 0.0);
    }
    // Serve the cell nearest to a verdict first, to get the most verdicts from a short budget.
    if (state.needs.to_verdict_s <= left_s) {
      return std::tuple(Urgency::pressing, size_t{0}, state.needs.to_verdict_s);
    }
    return std::tuple(Urgency::ordinary, size_t{0},
                      state.spent_s * (state.needs.can_wait ? k_waiting_factor : 1));
  };
  const size_t cell = std::ranges::min(open, {}, rank);
  return std::pair(cell, std::get<Urgency>(rank(cell)));
}

std::optional<size_t> Planner::next_inspection() const {
  const auto waiting = std::ranges::find_if(m_run.cells, &Cell::awaits_inspection);
  if (waiting == m_run.cells.end() || spent_s() >= m_run.measure.budget_s) {
    return std::nullopt;
  }
  for (size_t cell = 0; cell < m_cells.size(); ++cell) {
    if (m_cells[cell].needs.remedies.contains(Remedy::inspection)) {
      return cell;
    }
  }
  const auto inspected = std::ranges::count(m_run.cells, false, &Cell::awaits_inspection);
  const bool is_cheap =
      inspection_seconds(m_run) * static_cast<double>(m_cells.size()) <=
      k_early_inspection_share * m_run.measure.budget_s * static_cast<double>(inspected);
  // If inspections are slow, urgent cells come first, and inspections get up to half the time.
  const auto urgent = most_urgent_cell();
  if (is_cheap || !urgent ||
      (urgent->second == Urgency::ordinary && inspection_seconds(m_run) < spent_s() / 2)) {
    return waiting - m_run.cells.begin();
  }
  return std::nullopt;
}

std::optional<PairPlan> Planner::next_pair() const {
  const auto urgent = most_urgent_cell();
  if (!urgent) {
    return std::nullopt;
  }
  const size_t cell = urgent->first;
  const CellState& state = m_cells[cell];
  CellPlan next = state.plan;
  if (needs_warm_up(cell)) {
    next = {PairKind::warm_up};
  } else if (state.has_just_failed_interleaved) {
    // Retry without interleaving, to learn whether interleaving caused the failure.
    next = {PairKind::launches};
  }
  PairPlan pair =
      plan_pair(m_run, cell, m_samples[cell], next.next.value(), next.layout, next.is_probe);
  pair.is_first = !state.is_warm;
  if (is_suite(m_run)) {
    pair.metrics = metrics_to_read(m_judge.evidence(cell), state.needs, next.layout);
  }
  return pair;
}

bool Planner::has_lost() const {
  return std::ranges::any_of(m_cells, [](const CellState& cell) { return cell.needs.has_lost; });
}

bool Planner::has_settled_news() const {
  return is_settled() &&
         std::ranges::any_of(m_cells, [](const CellState& cell) { return cell.needs.has_news; });
}

bool Planner::is_settled() const {
  return std::ranges::none_of(
             m_cells,
             [](const CellState& cell) { return cell.needs.is_pending && !cell.has_given_up; }) &&
         std::ranges::none_of(m_run.cells, &Cell::awaits_inspection);
}

bool Planner::is_near_a_verdict() const {
  return std::ranges::any_of(m_cells, [](const CellState& cell) {
    return cell.needs.to_verdict_s < k_near_verdict_s || cell.plan.layout > 0;
  });
}

bool Planner::needs_warm_up(size_t cell) const {
  return !m_cells[cell].is_warm && m_run.cells[cell].first_repetition == FirstRepetition::unknown;
}

double Planner::to_finish_s(size_t cell) const {
  std::optional<double>& seconds = m_cells[cell].to_finish_s;
  if (!seconds) {
    seconds = seconds_to_finish(m_judge.evidence(cell));
  }
  return *seconds;
}

double Planner::spent_s() const {
  double total_s = inspection_seconds(m_run);
  for (const CellState& cell : m_cells) {
    total_s += cell.spent_s;
  }
  return total_s;
}

size_t Planner::finished_cells() const {
  const std::vector<size_t> open = open_cells();
  const auto timed_and_waiting =
      std::ranges::count_if(m_run.cells, &Cell::awaits_inspection) -
      std::ranges::count_if(open, [&](size_t cell) { return m_run.cells[cell].awaits_inspection; });
  return m_cells.size() - open.size() - timed_and_waiting;
}

std::optional<double> Planner::seconds_left() const {
  double seconds = 0;
  const std::vector<size_t> open = open_cells();
  for (const size_t cell : open) {
    if (!m_samples[cell].has_pairs()) {
      return std::nullopt;
    }
    const bool gets_little = m_run.cells[cell].is_all_controls() && open.size() > 1;
    seconds += gets_little ? 0 : to_finish_s(cell);
  }
  return std::clamp(m_run.measure.budget_s - spent_s(), 0.0, seconds);
}

}  // namespace ablab
