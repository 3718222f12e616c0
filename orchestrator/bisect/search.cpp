#include "bisect/search.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "bisect/findings.hpp"

namespace ablab {
namespace {

constexpr size_t k_most_retreats = 3;
constexpr size_t k_most_findings = 8;

std::optional<Summary> jump_at(const BisectStep& step, size_t index) {
  return index < step.jumps.size() ? std::optional(step.jumps[index]) : std::nullopt;
}

}  // namespace

Search::Search(std::vector<Candidate> candidates, Followed followed, const BisectStep& ends)
    : m_terrain{std::move(candidates), {ends.places.begin(), ends.places.end()}, {}},
      m_followed(std::move(followed)),
      m_whole(size_of(jump_at(ends, 0))),
      m_steps(1) {
  if (ends.faulty) {
    m_hanging.insert(*ends.faulty);
  }
  begin(ends.places[0], ends.places[1], jump_at(ends, 0));
}

void Search::begin(size_t from, size_t to, const std::optional<Summary>& jump) {
  m_root = {from, to, jump, size_of(jump)};
  m_path = {m_root};
  m_retreats = 0;
  m_reversed = false;
}

std::optional<size_t> Search::hanging_end(size_t from, size_t to) const {
  const size_t slow_end = m_followed.is_loss ? to : from;
  return m_hanging.contains(slow_end) ? std::optional(slow_end) : std::nullopt;
}

std::optional<Question> Search::next() const {
  if (!m_path.empty()) {
    const Span& span = m_path.back();
    if (const auto probe = choose_probe(m_terrain, span.from, span.to)) {
      return Question{StepKind::split,
                      {span.from, *probe, span.to},
                      span.expected,
                      hanging_end(span.from, span.to),
                      m_reversed};
    }
    return Question{
        StepKind::confirm, {span.from, span.to}, span.expected, std::nullopt, m_reversed};
  }
  if (!m_rests.empty()) {
    return Question{StepKind::rest, {m_rests[0].from, m_rests[0].to}, m_whole};
  }
  return next_proof();
}

std::optional<Question> Search::next_proof() const {
  const size_t bad = m_terrain.candidates.size() - 1;
  for (const Finding& finding : m_findings) {
    if (!finding.is_proven() || !finding.jump) {
      continue;
    }
    if (!finding.table_step) {
      return Question{StepKind::table, {finding.from, finding.to}, size_of(finding.jump)};
    }
    if (finding.kind == FindingKind::commit && !finding.revert && finding.to != bad) {
      return Question{StepKind::revert, {finding.from, finding.to}, size_of(finding.jump)};
    }
  }
  return std::nullopt;
}

void Search::record(const BisectStep& step) {
  m_terrain.built.insert(step.places.begin(), step.places.end());
  if (step.kind == StepKind::rest) {
    record_rest(step);
  } else if (step.kind == StepKind::table || step.kind == StepKind::revert) {
    record_proof(step);
  } else {
    record_narrowing(step);
  }
  // A rest whose slow end hangs is known to differ.
  if (m_path.empty() && !m_rests.empty() && hanging_end(m_rests[0].from, m_rests[0].to)) {
    begin(m_rests[0].from, m_rests[0].to, std::nullopt);
    m_rests.pop_front();
  }
  ++m_steps;
}

void Search::record_narrowing(const BisectStep& step) {
  const size_t from = step.places.front();
  const size_t to = step.places.back();
  const FindingKind proven = to - from == 1 ? FindingKind::commit : FindingKind::range;
  const size_t faulty = step.faulty.value_or(from);
  const bool timed_out = step.answer == Answer::timed_out;
  const bool probe_hangs = timed_out && step.kind == StepKind::split && faulty == step.places[1];
  if (probe_hangs && !hanging_end(from, to)) {
    // This hang was mended within the span, so it need not be why the span's ends differ.
    m_passing_hangs.insert(faulty);
    m_terrain.skipped.insert(faulty);
  } else if (probe_hangs) {
    m_hanging.insert(faulty);
    enter(step, m_followed.is_loss ? Answer::earlier : Answer::later);
  } else if (timed_out && faulty == hanging_end(from, to)) {
    conclude(proven, std::nullopt);
  } else if (timed_out || step.answer == Answer::skipped) {
    // An end that worked before is flaky, and what was learnt with it is void.
    m_terrain.skipped.insert(faulty);
    std::erase_if(m_path,
                  [&](const Span& span) { return span.from == faulty || span.to == faulty; });
    if (m_path.empty()) {
      give_up();
    }
  } else if (step.answer == Answer::earlier || step.answer == Answer::later) {
    enter(step, step.answer);
  } else if (step.answer == Answer::differs) {
    conclude(proven, jump_at(step, 0));
  } else if (step.answer == Answer::spread) {
    conclude(FindingKind::spread, m_path.back().jump);
  } else if (step.answer == Answer::same) {
    go_back();
  } else {
    conclude(FindingKind::unresolved, m_path.back().jump);
  }
}

void Search::enter(const BisectStep& split, Answer half) {
  const size_t index = half == Answer::earlier ? 0 : 1;
  Span span = m_path.back();
  span.from = split.places[index];
  span.to = split.places[index + 1];
  if (const auto jump = jump_at(split, index)) {
    span.jump = jump;
    span.expected = size_of(jump);
  } else if (split.launches == 0 && !split.faulty) {
    // Identical code cannot have misled, so there is nothing to come back to.
    m_path.pop_back();
  }
  m_path.push_back(span);
}

void Search::go_back() {
  m_hanging.erase(m_path.back().from);
  m_hanging.erase(m_path.back().to);
  if (m_path.size() > 1) {
    m_path.pop_back();
  }
  // The figure that led here may have been too large by luck.
  m_path.back().expected /= 2;
  if (++m_retreats > k_most_retreats) {
    give_up();
  }
}

void Search::give_up() {
  m_path = {m_root};
  conclude(FindingKind::unresolved, m_root.jump);
}

void Search::conclude(FindingKind kind, const std::optional<Summary>& jump) {
  const Span found = m_path.back();
  m_path.clear();
  const bool offsets = m_reversed && kind != FindingKind::unresolved;
  narrow_to_timeout(m_findings.emplace_back(
      Finding{offsets ? FindingKind::offset : kind, found.from, found.to, jump}));
  for (const Span& rest : {Span{m_root.from, found.from}, Span{found.to, m_root.to}}) {
    if (rest.from == rest.to) {
      continue;
    }
    if (kind == FindingKind::unresolved || m_findings.size() >= k_most_findings ||
        m_hanging.contains(m_followed.is_loss ? rest.from : rest.to)) {
      m_remainder.emplace_back();
    } else {
      m_rests.push_back(rest);
    }
  }
}

/// The slowness of a range begins no later than its first timeout.
void Search::narrow_to_timeout(Finding& finding) const {
  for (const size_t place :
       finding.kind == FindingKind::range ? m_passing_hangs : std::set<size_t>{}) {
    if (place > finding.from && place < finding.to) {
      (m_followed.is_loss ? finding.to : finding.from) = place;
      finding.kind = finding.to - finding.from == 1 ? FindingKind::commit : FindingKind::range;
      finding.jump.reset();
    }
  }
}

void Search::record_rest(const BisectStep& step) {
  m_rests.pop_front();
  if (step.answer == Answer::differs || step.answer == Answer::opposite) {
    begin(step.places[0], step.places[1], jump_at(step, 0));
    m_reversed = step.answer == Answer::opposite;
  } else if (step.answer != Answer::same || !step.jumps.empty()) {
    m_remainder.push_back(jump_at(step, 0));
  }
}

void Search::record_proof(const BisectStep& step) {
  Finding& finding = *std::ranges::find(m_findings, step.places[1], &Finding::to);
  if (step.kind == StepKind::revert) {
    finding.revert = step.answer;
    finding.kind = step.answer == Answer::undone ? FindingKind::undone : finding.kind;
    return;
  }
  finding.table_step = m_steps;
  if (step.answer == Answer::same) {
    finding.kind = FindingKind::unresolved;
  } else if (step.answer == Answer::differs) {
    finding.jump = jump_at(step, 0);
  }
}

size_t Search::suspects() const {
  return m_path.empty() ? 0
                        : suspects_between(m_terrain, m_path.back().from, m_path.back().to).size();
}

size_t Search::steps_left() const {
  // A confirmation, two rests, a table and a revert.
  size_t steps = m_rests.size() + (m_path.empty() ? 0 : std::bit_width(suspects() - 1) + 5);
  for (const Finding& finding : m_findings) {
    steps += finding.is_proven() ? (finding.table_step ? 0 : 1) + (finding.revert ? 0 : 1) : 0;
  }
  return steps;
}

std::vector<Finding> Search::findings() const {
  std::vector<Finding> all = m_findings;
  if (m_path.empty() && m_rests.empty()) {
    add_shares(all, m_remainder);
    mark_undone(all);
  }
  std::ranges::stable_sort(all, std::greater{}, [](const Finding& finding) {
    return std::pair(finding.is_proven(), finding.jump ? size_of(finding.jump) : HUGE_VAL);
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
