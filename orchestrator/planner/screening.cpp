#include "planner/screening.hpp"

#include <fmt/format.h>

#include <cmath>

#include "stats/summary.hpp"

namespace ablab {
namespace {

/// The share of the budget for the first pass, which runs one short pair of each case.
constexpr double k_wide_part = 0.75;
/// The short pairs for a case that seems to differ. With three, one outlier cannot move the median.
constexpr size_t k_glances_at_suspect = 3;
/// A case whose log ratio exceeds this is measured again, and is chosen if it stays that large.
constexpr double k_least_signal = 0.03;
/// If two neighbouring batch sizes' log ratios differ by this much, sizes in between are tried too.
constexpr double k_edge = 0.15;
/// A confirmed slowdown of this size can end the screening early, as it needs fixing first.
constexpr double k_plain_loss = 0.2;
constexpr size_t k_max_added_batches = 4;
/// Cases with at least this fraction of the largest signal count as tied, and the quickest wins.
constexpr double k_equal_part = 0.85;

template <typename Figure>
double median_of(const std::vector<Glance>& glances, Figure figure) {
  std::vector<double> values = transformed(glances, figure);
  std::ranges::sort(values);
  // An even count has two middle values. Return the one nearer to 0, or 0 if their signs differ.
  const double low = values[(values.size() - 1) / 2];
  const double high = values[values.size() / 2];
  return std::clamp(0.0, low, high);
}

class Screener {
public:
  explicit Screener(const TakeGlance& take) : m_take(take) {}

  Screening result() const { return m_screening; }

  void look_along(const SweepLine& line, double until_s) {
    if (line.batches.empty()) {
      m_screening.left_out += m_spent_s < until_s ? 0 : 1;
      if (m_spent_s < until_s) {
        add(line.cell);
      }
    }
    double expected_s = 0;
    for (size_t index = 0; index < line.batches.size(); ++index) {
      if (m_spent_s + expected_s >= until_s) {
        m_screening.left_out += line.batches.size() - index;
        return;
      }
      const double before_s = m_spent_s;
      if (!add(at_batch(line.cell, line.batches[index]))) {
        return;
      }
      // With a large model, the next batch may cost twice as much.
      expected_s = 2 * (m_spent_s - before_s);
    }
  }

  /// Measures the cases with the largest differences again, to rule out chance. A loss has twice
  /// the priority of an equal gain.
  void look_again(double until_s, size_t max_cases) {
    for (size_t looks = 0; m_spent_s < until_s && looks < max_cases * (k_glances_at_suspect - 1);
         ++looks) {
      const auto urgency = [](const Screened& one) {
        const double signal = one.signal();
        const bool is_open =
            one.glances.size() < k_glances_at_suspect && std::abs(signal) > k_least_signal;
        return is_open ? std::abs(signal) * (signal > 0 ? 2 : 1) : 0;
      };
      const auto next = std::ranges::max_element(m_screening.cases, {}, urgency);
      if (next == m_screening.cases.end() || urgency(*next) == 0) {
        return;
      }
      next->glances.push_back(glance(next->cell).value_or(Glance{}));
    }
  }

  bool confirms_a_loss() {
    return std::ranges::any_of(m_screening.cases, [&](Screened& one) {
      while (one.log_ratio() > k_plain_loss && one.glances.size() < k_glances_at_suspect) {
        one.glances.push_back(glance(one.cell).value_or(Glance{}));
      }
      return one.log_ratio() > k_plain_loss;
    });
  }

  /// Bisects between neighbouring batch sizes where the difference between the arms jumps.
  void close_in(SweepLine line, double until_s) {
    for (size_t index = 1;
         index < line.batches.size() && m_added < k_max_added_batches && m_spent_s < until_s;) {
      const int low = line.batches[index - 1];
      const int high = line.batches[index];
      const auto middle = static_cast<int>(std::lround(std::sqrt(low * high)));
      const auto left = log_ratio_at(line.cell, low);
      const auto right = log_ratio_at(line.cell, high);
      const bool has_edge = left && right && std::abs(*left - *right) > k_edge &&
                            std::min(*left / *right, *right / *left) < 1.0 / 3;
      if (has_edge && 4 * high > 5 * low && high > low + 1 && add(at_batch(line.cell, middle))) {
        line.batches.insert(line.batches.begin() + static_cast<ptrdiff_t>(index), middle);
        ++m_added;
      } else {
        ++index;
      }
    }
  }

private:
  std::optional<Glance> glance(const CellSpec& cell) {
    std::optional<Glance> one = m_take(cell);
    m_spent_s += one ? one->wall_s : 0;
    return one;
  }

  const Screened* find(const CellSpec& cell) const {
    const auto found = std::ranges::find(m_screening.cases, cell, &Screened::cell);
    return found == m_screening.cases.end() ? nullptr : &*found;
  }

  std::optional<double> log_ratio_at(const CellSpec& line, int batch) const {
    const Screened* found = find(at_batch(line, batch));
    return found == nullptr ? std::nullopt : std::optional(found->log_ratio());
  }

  bool add(const CellSpec& cell) {
    if (find(cell) != nullptr) {
      return true;
    }
    const std::optional<Glance> first = glance(cell);
    if (first) {
      m_screening.cases.push_back({cell, {*first}});
    }
    return first.has_value();
  }

  const TakeGlance& m_take;
  Screening m_screening;
  double m_spent_s = 0;
  size_t m_added = 0;
};

/// Whether two cases are so similar that a slowdown in both probably has one cause.
bool are_alike(const CellSpec& a, const CellSpec& b) {
  return a.tier == b.tier && (a.test == b.test || (a.model == b.model && a.params == b.params));
}

}  // namespace

double Screened::log_ratio() const {
  return median_of(glances, &Glance::log_ratio);
}

double Screened::signal() const {
  double largest = log_ratio();
  for (const auto& operation : glances[0].operations) {
    const double own = median_of(glances, [&](const Glance& one) {
      const auto found = one.operations.find(operation.first);
      return found == one.operations.end() ? 0 : found->second;
    });
    largest = std::abs(own) > std::abs(largest) ? own : largest;
  }
  return largest;
}

CellSpec at_batch(CellSpec line, int batch) {
  line.test.insert(0, batch == 1 ? "tg16" : fmt::format("pp{}", batch));
  return line;
}

Screening screen(const std::vector<SweepLine>& lines, double budget_s, const TakeGlance& take,
                 Until until) {
  constexpr size_t k_max_suspects = 10;
  Screener screener(take);
  bool is_over = false;
  for (const SweepLine& line : lines) {
    screener.look_along(line, is_over ? 0 : k_wide_part * budget_s);
    is_over = until == Until::first_loss && screener.confirms_a_loss();
  }
  screener.look_again(is_over ? 0 : budget_s, k_max_suspects);
  for (const SweepLine& line : lines) {
    screener.close_in(line, budget_s);
  }
  return screener.result();
}

std::vector<Screened> choose_extremes(const std::vector<Screened>& cases, size_t count) {
  std::vector<Screened> chosen;
  const auto add_extreme = [&](double direction, double least) {
    // A case that was measured just once may be an outlier, so it counts for less.
    const auto strength = [&](const Screened& one) {
      const bool is_covered = std::ranges::any_of(chosen, [&](const Screened& other) {
        return other.signal() * direction > 0 && are_alike(one.cell, other.cell);
      });
      return is_covered ? 0 : direction * one.signal() / (one.glances.size() > 1 ? 1 : 3);
    };
    const auto best = std::ranges::max_element(cases, {}, strength);
    if (best != cases.end() && strength(*best) > least && chosen.size() < count) {
      // Among near ties, prefer a small context depth. A deep context is slow to set up, and
      // `wall_s` does not include that time.
      chosen.push_back(std::ranges::min(cases, {}, [&](const Screened& one) {
        const Strings depth = search(one.cell.test, R"(@d(\d+))");
        return std::tuple(strength(one) < k_equal_part * strength(*best),
                          depth.empty() ? 0 : std::stoul(depth[1]), one.glances[0].wall_s);
      }));
    }
  };
  add_extreme(1, k_least_signal);
  add_extreme(-1, k_least_signal);
  for (size_t more = 2; more < count; ++more) {
    add_extreme(1, k_screening_noise);
  }
  return chosen;
}

}  // namespace ablab
