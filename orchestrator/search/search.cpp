#include "search/search.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "judge/policy.hpp"
#include "search/findings.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_retreats = 3;
constexpr size_t k_max_findings = 8;

std::optional<Summary> log_ratio_at(const BisectStep& step, size_t index) {
  return index < step.log_ratios.size() ? std::optional(step.log_ratios[index]) : std::nullopt;
}

}  // namespace

Search::Search(std::vector<Candidate> candidates, FollowedRow followed, const BisectStep& ends,
               History history)
    : m_state{std::move(candidates), {ends.commits.begin(), ends.commits.end()}, {}},
      m_followed(std::move(followed)),
      m_can_revert(history == History::commits && !ends.reading),
      m_whole(magnitude_of(log_ratio_at(ends, 0))),
      m_steps(1) {
  if (ends.faulty) {
    m_hanging.insert(*ends.faulty);
  }
  if (ends.reading) {
    m_descent.emplace(m_state.candidates, ends);
  }
  begin(ends.commits[0], ends.commits[1], log_ratio_at(ends, 0));
}

void Search::begin(size_t from, size_t to, const std::optional<Summary>& log_ratio) {
  m_root = {from, to, log_ratio, magnitude_of(log_ratio)};
  m_path = {m_root};
  m_retreats = 0;
  m_reversed = false;
}

std::optional<size_t> Search::hanging_end(size_t from, size_t to) const {
  const size_t slow_end = m_followed.is_loss ? to : from;
  return m_hanging.contains(slow_end) ? std::optional(slow_end) : std::nullopt;
}

std::optional<StepQuestion> Search::next() const {
  if (m_descent) {
    const Descent::Gap gap = m_descent->likeliest_gap(m_state);
    const auto load = m_descent->next_load(m_state);
    return load ? StepQuestion{StepKind::load, {*load}}
                : StepQuestion{StepKind::confirm, {gap.from, gap.to}, m_whole};
  }
  if (!m_path.empty()) {
    const Range& range = m_path.back();
    if (const auto probe = choose_probe(m_state, range.from, range.to)) {
      return StepQuestion{StepKind::split,
                          {range.from, *probe, range.to},
                          range.expected,
                          hanging_end(range.from, range.to),
                          m_reversed};
    }
    return StepQuestion{
        StepKind::confirm, {range.from, range.to}, range.expected, std::nullopt, m_reversed};
  }
  if (!m_remaining_ranges.empty()) {
    return StepQuestion{
        StepKind::remaining_range, {m_remaining_ranges[0].from, m_remaining_ranges[0].to}, m_whole};
  }
  return next_proof();
}

std::optional<StepQuestion> Search::next_proof() const {
  const size_t bad = m_state.candidates.size() - 1;
  for (const Finding& finding : m_findings) {
    if (!finding.is_proven() || !finding.log_ratio) {
      continue;
    }
    if (!finding.table_step) {
      return StepQuestion{
          StepKind::table, {finding.from, finding.to}, magnitude_of(finding.log_ratio)};
    }
    if (finding.kind == FindingKind::commit && m_can_revert && !finding.revert &&
        finding.to != bad) {
      return StepQuestion{
          StepKind::revert, {finding.from, finding.to}, magnitude_of(finding.log_ratio)};
    }
  }
  return std::nullopt;
}

void Search::record(const BisectStep& step) {
  m_state.built.insert(step.commits.begin(), step.commits.end());
  if (step.answer == Answer::missing) {
    m_state.missing.insert(step.faulty.value());
  } else if (m_descent) {
    record_descent(step);
  } else if (step.kind == StepKind::remaining_range) {
    record_remaining_range(step);
  } else if (step.kind == StepKind::table || step.kind == StepKind::revert) {
    record_proof(step);
  } else {
    record_narrowing(step);
  }
  // If the next range's slow end has timed out, the range holds a culprit. Search it right away.
  if (m_path.empty() && !m_remaining_ranges.empty() &&
      hanging_end(m_remaining_ranges[0].from, m_remaining_ranges[0].to)) {
    begin(m_remaining_ranges[0].from, m_remaining_ranges[0].to, std::nullopt);
    m_remaining_ranges.pop_front();
  }
  ++m_steps;
}

void Search::record_descent(const BisectStep& step) {
  Descent& descent = m_descent.value();
  if (step.kind == StepKind::load) {
    descent.record(step);
    if (step.faulty) {
      m_state.skipped.insert(*step.faulty);
    }
  } else if (step.answer == Answer::same && ++m_retreats <= k_max_retreats) {
    descent.rule_out(descent.likeliest_gap(m_state));
  } else {
    m_descent.reset();
    m_path.push_back({step.commits[0], step.commits[1], m_root.log_ratio, m_whole});
    record_narrowing(step);
    if (step.answer == Answer::differs) {
      m_findings.back().table_step = m_steps;
      // This culprit explains most of the change, so do not search the other commits.
      if (magnitude_of(log_ratio_at(step, 0)) >= (1 - Policy::k_negligible_part) * m_whole) {
        m_remaining_ranges.clear();
        m_remainder = {std::nullopt};
      }
    }
    return;
  }
  if (descent.is_lost()) {
    m_descent.reset();
  }
}

void Search::record_narrowing(const BisectStep& step) {
  const size_t from = step.commits.front();
  const size_t to = step.commits.back();
  const FindingKind proven = to - from == 1 ? FindingKind::commit : FindingKind::range;
  const size_t faulty = step.faulty.value_or(from);
  const bool timed_out = step.answer == Answer::timed_out;
  const bool probe_hangs = timed_out && step.kind == StepKind::split && faulty == step.commits[1];
  if (probe_hangs && !hanging_end(from, to)) {
    // Neither end of the range hangs, so this commit's hang may be unrelated. Skip the commit.
    m_passing_hangs.insert(faulty);
    m_state.skipped.insert(faulty);
  } else if (probe_hangs) {
    m_hanging.insert(faulty);
    enter(step, m_followed.is_loss ? Answer::earlier : Answer::later);
  } else if (timed_out && faulty == hanging_end(from, to)) {
    conclude(proven, std::nullopt);
  } else if (timed_out || step.answer == Answer::skipped) {
    // Skip the failed commit. Any range that starts or ends at it is now unusable, so drop those.
    m_state.skipped.insert(faulty);
    std::erase_if(m_path,
                  [&](const Range& range) { return range.from == faulty || range.to == faulty; });
    if (m_path.empty()) {
      give_up();
    }
  } else if (step.answer == Answer::earlier || step.answer == Answer::later) {
    enter(step, step.answer);
  } else if (step.answer == Answer::differs) {
    conclude(proven, log_ratio_at(step, 0));
  } else if (step.answer == Answer::spread) {
    conclude(FindingKind::spread, m_path.back().log_ratio);
  } else if (step.answer == Answer::same) {
    go_back();
  } else {
    conclude(FindingKind::unresolved, m_path.back().log_ratio);
  }
}

void Search::enter(const BisectStep& split, Answer half) {
  const size_t index = half == Answer::earlier ? 0 : 1;
  Range range = m_path.back();
  range.from = split.commits[index];
  range.to = split.commits[index + 1];
  if (const auto log_ratio = log_ratio_at(split, index)) {
    range.log_ratio = log_ratio;
    range.expected = magnitude_of(log_ratio);
  } else if (split.launches == 0 && !split.faulty) {
    // The other half has identical code, so the search never needs to return to the parent range.
    m_path.pop_back();
  }
  m_path.push_back(range);
}

void Search::go_back() {
  m_hanging.erase(m_path.back().from);
  m_hanging.erase(m_path.back().to);
  if (m_path.size() > 1) {
    m_path.pop_back();
  }
  // The expected effect may have been overestimated by chance, so look for a smaller one.
  m_path.back().expected /= 2;
  if (++m_retreats > k_max_retreats) {
    give_up();
  }
}

void Search::give_up() {
  m_path = {m_root};
  conclude(FindingKind::unresolved, m_root.log_ratio);
}

void Search::conclude(FindingKind kind, const std::optional<Summary>& log_ratio) {
  const Range found = m_path.back();
  m_path.clear();
  const bool offsets = m_reversed && kind != FindingKind::unresolved;
  narrow_to_timeout(m_findings.emplace_back(
      Finding{offsets ? FindingKind::offset : kind, found.from, found.to, log_ratio}));
  for (const Range& remaining_range :
       {Range{m_root.from, found.from}, Range{found.to, m_root.to}}) {
    if (remaining_range.from == remaining_range.to) {
      continue;
    }
    if (kind == FindingKind::unresolved || m_findings.size() >= k_max_findings ||
        m_hanging.contains(m_followed.is_loss ? remaining_range.from : remaining_range.to)) {
      m_remainder.emplace_back();
    } else {
      m_remaining_ranges.push_back(remaining_range);
    }
  }
}

/// Shrinks the finding's range using commits inside it that timed out. Those count as slow.
void Search::narrow_to_timeout(Finding& finding) const {
  for (const size_t commit_index :
       finding.kind == FindingKind::range ? m_passing_hangs : std::set<size_t>{}) {
    if (commit_index > finding.from && commit_index < finding.to) {
      (m_followed.is_loss ? finding.to : finding.from) = commit_index;
      finding.kind = finding.to - finding.from == 1 ? FindingKind::commit : FindingKind::range;
      finding.log_ratio.reset();
    }
  }
}

void Search::record_remaining_range(const BisectStep& step) {
  m_remaining_ranges.pop_front();
  if (step.answer == Answer::differs || step.answer == Answer::opposite) {
    begin(step.commits[0], step.commits[1], log_ratio_at(step, 0));
    m_reversed = step.answer == Answer::opposite;
  } else if (step.answer != Answer::same || !step.log_ratios.empty()) {
    m_remainder.push_back(log_ratio_at(step, 0));
  }
}

void Search::record_proof(const BisectStep& step) {
  Finding& finding = *std::ranges::find(m_findings, step.commits[1], &Finding::to);
  if (step.kind == StepKind::revert) {
    finding.revert = step.answer;
    finding.kind = step.answer == Answer::undone ? FindingKind::undone : finding.kind;
    return;
  }
  finding.table_step = m_steps;
  if (step.answer == Answer::same) {
    finding.kind = FindingKind::unresolved;
  } else if (step.answer == Answer::differs) {
    finding.log_ratio = log_ratio_at(step, 0);
  }
}

size_t Search::suspects() const {
  if (m_descent) {
    return m_descent->suspects();
  }
  return m_path.empty() ? 0
                        : suspects_between(m_state, m_path.back().from, m_path.back().to).size();
}

size_t Search::steps_left() const {
  if (m_descent) {
    return std::bit_width(suspects() - 1) + 1;
  }
  // The 5 steps after narrowing: one confirmation, two remaining ranges, one table and one revert.
  size_t steps =
      m_remaining_ranges.size() + (m_path.empty() ? 0 : std::bit_width(suspects() - 1) + 5);
  for (const Finding& finding : m_findings) {
    steps += finding.is_proven()
                 ? (finding.table_step ? 0 : 1) + (finding.revert || !m_can_revert ? 0 : 1)
                 : 0;
  }
  return steps;
}

std::vector<Finding> Search::findings() const {
  std::vector<Finding> all = m_findings;
  if (m_path.empty() && m_remaining_ranges.empty()) {
    add_shares(all, m_remainder);
    mark_undone(all);
  }
  std::ranges::stable_sort(all, std::greater{}, [](const Finding& finding) {
    return std::pair(finding.is_proven(),
                     finding.log_ratio ? magnitude_of(finding.log_ratio) : HUGE_VAL);
  });
  return all;
}

BisectStatus Search::status() const {
  const std::vector<Finding> all = findings();
  const auto has = [&](FindingKind kind) {
    return std::ranges::count(all, kind, &Finding::kind) > 0;
  };
  if (has(FindingKind::range)) {
    return BisectStatus::range;
  }
  return has(FindingKind::commit) ? BisectStatus::found : BisectStatus::undecided;
}

}  // namespace ablab
