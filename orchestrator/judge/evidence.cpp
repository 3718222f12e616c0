#include "judge/evidence.hpp"

#include <cmath>
#include <limits>

#include "judge/pausing.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

/// The largest relative error in the ratio that comes from the program rounding its figures. For
/// example, printed values of 1.0 and 1.1 may both stand for 1.05.
double rounding_of(Pairs pairs, Contrast contrast) {
  double bias = 0;
  double smallest = std::numeric_limits<double>::infinity();
  for (const size_t arm : {contrast.baseline, contrast.arm}) {
    std::vector<double> values;
    // Take the finest resolution seen, because a program may print 1.50 as 1.5.
    double resolution = std::numeric_limits<double>::infinity();
    for (const Pair& pair : pairs) {
      if (const Launch& launch = pair.launches[arm];
          contrast.metric < launch.notations.size() && launch.values[contrast.metric] > 0) {
        values.push_back(launch.values[contrast.metric]);
        resolution = std::min(resolution, launch.notations[contrast.metric].resolution);
      }
    }
    // Rounding cannot explain a difference between an exact zero and a nonzero count.
    if (values.empty() || (resolution == 0 && is_zero_reading(median(values)))) {
      return 0;
    }
    bias += rounding_bias(values, resolution);
    smallest = std::min(smallest, median(values));
  }
  return bias / smallest;
}

}  // namespace

std::vector<Contrast> speed_contrasts(const Run& run) {
  std::vector<Contrast> contrasts;
  for (size_t arm = 1; arm < run.arms.size(); ++arm) {
    for (size_t metric = 0; metric < run.metrics.size(); ++metric) {
      if (!run.metrics[metric].side) {
        contrasts.push_back({arm, metric});
      }
    }
  }
  return contrasts;
}

size_t count_readings(Pairs pairs, Contrast contrast) {
  return std::ranges::count_if(pairs,
                               [&](const Pair& pair) { return has_reading(pair, contrast); });
}

Summary log_ratios(Pairs pairs, Contrast contrast) {
  std::vector<double> ratios;
  ratios.reserve(pairs.size());
  for (const Pair& pair : pairs) {
    if (has_reading(pair, contrast)) {
      ratios.push_back(std::log(pair.launches[contrast.arm].values[contrast.metric] /
                                pair.launches[contrast.baseline].values[contrast.metric]));
    }
  }
  Summary summary = summarise(ratios);
  summary.rounding = rounding_of(pairs, contrast);
  return summary;
}

TableStatistics::TableStatistics(const Run& run, const Samples& samples)
    : m_run(run),
      m_by_cell(run.cells.size(), SquaresByMetric(2 * run.metrics.size())),
      m_total(2 * run.metrics.size()) {
  for (const Cell& cell : run.cells) {
    m_controls += std::ranges::count(cell.identities, cell.identities[0]) - 1;
  }
  for (size_t cell = 0; cell < samples.size(); ++cell) {
    update(cell, samples[cell]);
  }
}

void TableStatistics::update(size_t cell, const CellSamples& samples) {
  if (m_run.cells.size() == 1) {
    return;
  }
  SquaresByMetric fresh(m_total.size());
  // All arms are compared with the same baseline launches, so they split the degrees of freedom.
  const auto arms = static_cast<double>(m_run.arms.size() - 1);
  for (const Contrast contrast : speed_contrasts(m_run)) {
    for (const bool interleaved : {false, true}) {
      const Summary ratios =
          log_ratios(interleaved ? samples.interleaved : samples.launches, contrast);
      const double freedom = std::max(static_cast<double>(ratios.count) - 1, 0.0) / arms;
      Squares& squares = fresh[2 * contrast.metric + (interleaved ? 1 : 0)];
      squares.sum += freedom * ratios.sd * ratios.sd;
      squares.degrees_of_freedom += freedom;
    }
  }
  for (size_t index = 0; index < fresh.size(); ++index) {
    Squares& own = m_by_cell[cell][index];
    // Cap each cell's weight. Noisy cells get the most pairs, and would otherwise dominate.
    const double weight = Policy::k_max_shared_freedom /
                          std::max(fresh[index].degrees_of_freedom, Policy::k_max_shared_freedom);
    const Squares next{weight * fresh[index].sum, weight * fresh[index].degrees_of_freedom};
    m_total[index].sum += next.sum - own.sum;
    m_total[index].degrees_of_freedom += next.degrees_of_freedom - own.degrees_of_freedom;
    own = next;
  }
}

SharedVariance TableStatistics::shared_variance(size_t cell, PairKind kind, size_t metric) const {
  const size_t index = 2 * metric + (is_interleaved(kind) ? 1 : 0);
  const Squares& own = m_by_cell[cell][index];
  const double freedom = m_total[index].degrees_of_freedom - own.degrees_of_freedom;
  if (freedom < 0.5) {
    return {};
  }
  return {std::max(m_total[index].sum - own.sum, 0.0) / freedom,
          std::min(freedom / 2, Policy::k_max_shared_freedom)};
}

double TableStatistics::row_alpha(size_t cell, Contrast contrast) const {
  const size_t speed = speed_metric_count(m_run);
  const size_t side = m_run.metrics.size() - speed;
  const auto pairings = static_cast<double>(m_run.cells.size() * (m_run.arms.size() - 1));
  if (m_run.metrics[contrast.metric].side) {
    return Policy::k_alpha * Policy::k_side_share / (pairings * static_cast<double>(side));
  }
  const double weight = m_run.cells[cell].is_control(contrast.arm) ? Policy::k_control_weight : 1;
  const double all = pairings - static_cast<double>(m_controls) * (1 - Policy::k_control_weight);
  const bool has_operations = m_run.cells[cell].has_lockstep && !traits_of(m_run).serves_requests;
  return Policy::k_alpha * (side > 0 ? 1 - Policy::k_side_share : 1) *
         (has_operations ? 1 - Policy::k_operations_share : 1) * weight /
         (all * static_cast<double>(speed));
}

double TableStatistics::operations_alpha(size_t cell, size_t arm) const {
  return row_alpha(cell, {arm, 0}) * Policy::k_operations_share / (1 - Policy::k_operations_share);
}

Summary Evidence::ratios(Pairs pairs, Contrast contrast) const {
  Summary summary = log_ratios(pairs, contrast);
  if (!pairs.empty()) {
    summary.shared = table.shared_variance(index, pairs[0].kind, contrast.metric);
    const bool was_paused = is_interleaved(pairs[0].kind) && !run.metrics[contrast.metric].side;
    summary.bias = was_paused ? bias_of_interleaving(samples, contrast) : 0;
  }
  return summary;
}

bool is_interleaved(const CellSamples& samples) {
  return samples.fallback.empty() && !samples.interleaved.empty();
}

Pairs deciding_pairs(const CellSamples& samples) {
  return is_interleaved(samples) ? samples.interleaved
                                 : Pairs(samples.launches).subspan(samples.spent_launches);
}

double spent_on(const CellSamples& samples) {
  double spent_s = 0;
  samples.for_each_pair([&](const Pair& pair) { spent_s += pair.wall_s; });
  for (const FailedPair& failure : samples.failures) {
    spent_s += failure.wall_s;
  }
  return spent_s;
}

double inspection_seconds(const Run& run) {
  double total_s = 0;
  for (const Cell& cell : run.cells) {
    total_s += cell.inspection_s;
  }
  return total_s;
}

double mean_wall_s(Pairs pairs) {
  double total = 0;
  for (const Pair& pair : pairs) {
    total += pair.wall_s;
  }
  return pairs.empty() ? 0 : total / static_cast<double>(pairs.size());
}

double seconds_per_pair(const Evidence& evidence) {
  const Pairs pairs = deciding_pairs(evidence.samples);
  if (is_suite(evidence.run) && !pairs.empty()) {
    return pairs[0].wall_s / static_cast<double>(speed_metric_count(evidence.run));
  }
  return mean_wall_s(pairs.empty() ? Pairs(evidence.samples.warm_ups) : pairs);
}

}  // namespace ablab
