#include "planner/planner.hpp"

#include "analysis/guards.hpp"

namespace ablab {
namespace {

constexpr size_t k_control_pairs = 48;
/// A control that has shown the noise goes on toward a verdict only while it has had less time than
/// this, or all controls together have had less than this share of the changed cells' time.
constexpr double k_control_s = 6;
constexpr double k_controls_share = 0.1;
/// A cell that can wait gets this many times less time than one that cannot.
constexpr double k_waiting_factor = 4;
constexpr size_t k_failures_to_give_up_turns = 2;
constexpr size_t k_failures_to_give_up_cell = 3;

}  // namespace

Planner::Planner(const Run& run, Samples samples)
    : m_run(run),
      m_samples(std::move(samples)),
      m_table(run, m_samples),
      m_cells(run.cells.size()) {
  m_samples.resize(run.cells.size());
  for (size_t cell = 0; cell < m_samples.size(); ++cell) {
    m_cells[cell].spent_s = spent_on(m_samples[cell]);
    for (const FailedPair& failure : m_samples[cell].failures) {
      m_cells[cell].spent_s += failure.wall_s;
    }
    plan(cell);
  }
}

void Planner::plan(size_t cell) {
  m_cells[cell].plan = plan_cell(measured(cell));
  m_cells[cell].can_wait = m_run.rules > k_first_rules && m_cells[cell].plan.layout == 0 &&
                           m_cells[cell].plan.next == PairKind::turns && is_precise(measured(cell));
  m_cells[cell].has_shown_the_noise =
      (m_run.cells[cell].is_all_controls() || m_run.cells[cell].is_quick) &&
      has_shown_the_noise(measured(cell));
}

std::optional<Fallback> Planner::add(Pair pair) {
  const size_t cell = pair.cell;
  CellState& state = m_cells[cell];
  state.spent_s += pair.wall_s;
  state.is_warm = true;
  state.failures_in_a_row = 0;
  m_samples[cell].add(std::move(pair));
  m_table.update(cell, m_samples[cell]);
  plan(cell);
  const std::string reason = state.plan.fallback;
  auto fallback = reason.empty() ? std::nullopt : std::optional(fall_back(cell, reason, false));
  // The shared variance has changed since the other cells finished, and may reopen some.
  if (open_cells().empty()) {
    for (size_t other = 0; other < m_cells.size(); ++other) {
      plan(other);
    }
  }
  return fallback;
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
                       (failure.timed_out && !m_samples[failure.cell].has_pairs());
  return std::nullopt;
}

Fallback Planner::fall_back(size_t cell, const std::string& reason, bool excuses_failures) {
  CellSamples& samples = m_samples[cell];
  Fallback decision{cell, reason, m_run.rules > k_first_rules && !samples.turns.empty(),
                    excuses_failures};
  samples.add(decision);
  plan(cell);
  return decision;
}

std::vector<size_t> Planner::open_cells() const {
  // A control only shows the noise, so it needs no more pairs than the changed rows have.
  std::optional<size_t> control_limit;
  double controls_s = 0;
  for (size_t cell = 0; cell < m_samples.size(); ++cell) {
    if (m_run.cells[cell].is_all_controls()) {
      controls_s += m_cells[cell].spent_s;
    } else {
      control_limit =
          std::max(control_limit.value_or(k_control_pairs), deciding_pairs(m_samples[cell]).size());
    }
  }
  const bool controls_had_their_share = controls_s >= k_controls_share * (spent_s() - controls_s);
  const auto is_served = [&](size_t cell) {
    if (m_run.cells[cell].is_quick && m_cells[cell].has_shown_the_noise &&
        deciding_pairs(m_samples[cell]).size() >= m_run.measure.min_pairs) {
      return true;
    }
    if (!control_limit || m_run.measure.precision || !m_run.cells[cell].is_all_controls()) {
      return false;
    }
    return deciding_pairs(m_samples[cell]).size() >= *control_limit ||
           (m_run.rules > k_first_rules && m_cells[cell].has_shown_the_noise &&
            m_cells[cell].spent_s >= k_control_s && controls_had_their_share);
  };
  std::vector<size_t> open;
  for (size_t cell = 0; cell < m_samples.size(); ++cell) {
    if (m_cells[cell].plan.next && !has_given_up(cell) && !is_served(cell)) {
      open.push_back(cell);
    }
  }
  return open;
}

std::optional<PairPlan> Planner::next_pair() const {
  std::vector<size_t> open = open_cells();
  if (spent_s() >= m_run.measure.budget_s) {
    std::erase_if(open, [&](size_t cell) { return !m_samples[cell].launches.empty(); });
  }
  if (open.empty()) {
    return std::nullopt;
  }
  // Cells take pairs round-robin until each has its minimum. Then the time is shared equally.
  const size_t cell = std::ranges::min(open, {}, [&](size_t candidate) {
    const CellSamples& samples = m_samples[candidate];
    const size_t pairs = samples.launches.size() + samples.turns.size() + samples.relinked.size();
    const size_t round =
        m_cells[candidate].is_warm ? 1 + std::min(pairs, m_run.measure.min_pairs + 2) : 0;
    const CellState& state = m_cells[candidate];
    return std::pair(round, state.spent_s * (state.can_wait ? k_waiting_factor : 1));
  });
  const bool needs_warming =
      !m_cells[cell].is_warm && m_run.cells[cell].first_repetition == FirstRepetition::unknown;
  const CellPlan next = needs_warming ? CellPlan{PairKind::warm_up} : m_cells[cell].plan;
  PairPlan pair = plan_pair(m_run, cell, m_samples[cell], next.next.value(), next.layout);
  pair.is_first = !m_cells[cell].is_warm;
  return pair;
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
  const std::vector<size_t> open = open_cells();
  for (const size_t cell : open) {
    if (!m_samples[cell].has_pairs()) {
      return std::nullopt;
    }
    const bool gets_little = m_run.cells[cell].is_all_controls() && open.size() > 1;
    seconds += gets_little ? 0 : seconds_to_finish(measured(cell));
  }
  return std::clamp(m_run.measure.budget_s - spent_s(), 0.0, seconds);
}

}  // namespace ablab
