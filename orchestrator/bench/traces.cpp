#include "bench/traces.hpp"

#include <map>
#include <span>

#include "stats/summary.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_names = 6;

/// An upper bound on the time of an interrupt. It is many times what a small graph node takes.
constexpr double k_interrupt_s = 50e-6;
constexpr double k_uninterrupted_share = 0.99;

/// Removes the effect of interrupts: the longest 1% of each operation's spans are shortened by up
/// to k_interrupt_s. Delays that are more frequent or longer still show.
std::vector<Trace::Span> without_interrupts(const Trace& trace) {
  const std::vector<double> limits_s =
      quantile_by_operation(trace.spans, trace.operations.size(), k_uninterrupted_share);
  return transformed(trace.spans, [&](Trace::Span span) {
    span.time_s -= std::clamp(span.time_s - limits_s[span.operation], 0.0, k_interrupt_s);
    return span;
  });
}

/// Aligns the spans of two arms. Operations that occur equally often in both serve as anchors.
class TraceMatcher {
public:
  TraceMatcher(const Trace& baseline, const Trace& arm) {
    for (const size_t side : {0, 1}) {
      const Trace& trace = side == 0 ? baseline : arm;
      const auto ids = transformed(trace.operations, [&](const auto& one) { return id_of(one); });
      for (const Trace::Span& span : without_interrupts(trace)) {
        m_spans.at(side).push_back({ids[span.operation], span.time_s});
        m_tallies[ids[span.operation]].surplus += side == 0 ? -1 : 1;
      }
    }
  }

  std::vector<OperationTime> match(size_t repetitions) {
    std::array<Spans, 2> left{m_spans[0], m_spans[1]};
    while (!left[0].empty() || !left[1].empty()) {
      for (const size_t side : {0, 1}) {
        for (Spans& own = left.at(side); !own.empty() && !is_anchor(own[0]); own = own.subspan(1)) {
          m_group.at(side).push_back(own[0]);
        }
      }
      close_group();
      if (left[0].empty() || left[1].empty()) {
        break;
      }
      // A fused node's time includes waiting for the node before it. So where only one arm fuses
      // nodes, that earlier node must be part of the group that is compared.
      const bool precedes_fusion = std::ranges::any_of(left, [&](Spans own) {
        return own.size() > 1 && !is_anchor(own[1]) &&
               has_text(m_tallies[own[1].operation].operation.names, "+");
      });
      // Nodes that only one arm has are grouped with the next node that both arms have.
      const bool joins_group = left[0][0].operation == left[1][0].operation &&
                               (precedes_fusion || !(m_group[0].empty() && m_group[1].empty()));
      for (const size_t side : {0, 1}) {
        const Trace::Span anchor = left.at(side)[0];
        left.at(side) = left.at(side).subspan(1);
        if (joins_group) {
          m_group.at(side).push_back(anchor);
        } else {
          m_tallies[anchor.operation].times_s.at(side) += anchor.time_s;
        }
      }
      if (!precedes_fusion) {
        close_group();
      }
    }
    std::vector<OperationTime> times;
    const auto count = static_cast<double>(repetitions);
    for (const Tally& tally : m_tallies) {
      if (std::ranges::min(tally.times_s) > 0) {
        times.push_back({tally.operation, tally.times_s[0] / count, tally.times_s[1] / count});
      }
    }
    return times;
  }

private:
  using Spans = std::span<const Trace::Span>;

  struct Tally {
    Operation operation;
    /// How many more times the operation occurs in the arm than in the baseline.
    long surplus = 0;
    std::array<double, 2> times_s{};
  };

  size_t id_of(const Operation& operation) {
    const auto [found, is_new] = m_ids.try_emplace(operation, m_tallies.size());
    if (is_new) {
      m_tallies.push_back({operation});
    }
    return found->second;
  }

  bool is_anchor(const Trace::Span& span) const { return m_tallies[span.operation].surplus == 0; }

  /// The operation that stands for the current group. Its name lists the nodes of both arms,
  /// starting with the arm that has more nodes.
  Operation group_operation() const {
    const size_t longer = m_group[0].size() > m_group[1].size() ? 0 : 1;
    Operation operation = m_tallies[m_group.at(longer)[0].operation].operation;
    Strings names;
    for (const size_t side : {longer, 1 - longer}) {
      for (const Trace::Span& span : m_group.at(side)) {
        for (const std::string& name : split(m_tallies[span.operation].operation.names, '+')) {
          add_unique(names, name);
        }
      }
    }
    names.resize(std::min(names.size(), k_max_names));
    operation.names = join(names, "+");
    return operation;
  }

  void close_group() {
    if (m_group[0].empty() || m_group[1].empty()) {
      return;
    }
    Tally& tally = m_tallies[id_of(group_operation())];
    for (const size_t side : {0, 1}) {
      for (const Trace::Span& span : std::exchange(m_group.at(side), {})) {
        tally.times_s.at(side) += span.time_s;
      }
    }
  }

  std::map<Operation, size_t> m_ids;
  std::vector<Tally> m_tallies;
  /// The baseline's, then the arm's.
  std::array<std::vector<Trace::Span>, 2> m_spans;
  std::array<std::vector<Trace::Span>, 2> m_group;
};

}  // namespace

std::vector<double> quantile_by_operation(const std::vector<Trace::Span>& spans, size_t operations,
                                          double share) {
  std::vector<std::vector<double>> times(operations);
  for (const Trace::Span& span : spans) {
    times[span.operation].push_back(span.time_s);
  }
  return transformed(times,
                     [&](const auto& own) { return own.empty() ? 0 : quantile(own, share); });
}

std::vector<OperationTime> compare_traces(const Trace& baseline, const Trace& arm,
                                          size_t repetitions) {
  return TraceMatcher(baseline, arm).match(repetitions);
}

}  // namespace ablab
