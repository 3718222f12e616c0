#include "analysis/estimate.hpp"

#include <cmath>

#include <limits>
#include <utility>
#include "record/names.hpp"
#include "stats/looks.hpp"

namespace ablab {
namespace {

constexpr double k_table_alpha = 0.05;
/// Side metrics vary little, so they can do with a small part of the error rate.
constexpr double k_side_share = 0.1;

double row_alpha(const Run& run, size_t metric) {
  const size_t speed = speed_metric_count(run);
  const size_t side = run.metrics.size() - speed;
  const double side_share = side > 0 ? k_side_share : 0;
  const bool is_side = run.metrics[metric].side;
  const size_t rows = run.cells.size() * (run.arms.size() - 1) * (is_side ? side : speed);
  return k_table_alpha * (is_side ? side_share : 1 - side_share) / static_cast<double>(rows);
}

/// As a share of the smaller figure, so that neighbouring figures never differ for certain.
double rounding_of(Pairs pairs, Contrast contrast) {
  double bias = 0;
  double smallest = std::numeric_limits<double>::infinity();
  for (const size_t arm : {contrast.baseline, contrast.arm}) {
    std::vector<double> values;
    // A program may drop trailing zeros, so the finest resolution is the true one.
    double resolution = std::numeric_limits<double>::infinity();
    for (const Pair& pair : pairs) {
      if (const Launch& launch = pair.launches[arm]; contrast.metric < launch.notations.size()) {
        values.push_back(launch.values[contrast.metric]);
        resolution = std::min(resolution, launch.notations[contrast.metric].resolution);
      }
    }
    if (values.empty()) {
      return 0;
    }
    bias += rounding_bias(values, resolution);
    smallest = std::min(smallest, median(values));
  }
  return bias / smallest;
}

Interval widened_by_rounding(Interval interval, double rounding) {
  // An end that is exactly on zero or the margin must not miss it by the last bit.
  const auto scaled = [](double delta, double factor) {
    return std::round(((1 + delta) * std::max(factor, 0.0) - 1) * 1e12) / 1e12;
  };
  return rounding == 0
             ? interval
             : Interval{scaled(interval.low, 1 - rounding), scaled(interval.high, 1 + rounding)};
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

Summary log_ratios(Pairs pairs, Contrast contrast) {
  std::vector<double> ratios;
  ratios.reserve(pairs.size());
  for (const Pair& pair : pairs) {
    const double baseline = pair.launches[contrast.baseline].values[contrast.metric];
    const double value = pair.launches[contrast.arm].values[contrast.metric];
    if (baseline > 0 && value > 0) {
      ratios.push_back(std::log(value / baseline));
    }
  }
  Summary summary = summarise(ratios);
  summary.rounding = rounding_of(pairs, contrast);
  return summary;
}

Estimate estimate(const Summary& ratios, double alpha) {
  Estimate result{.pairs = ratios.count, .sd = ratios.sd};
  if (ratios.count >= 1) {
    result.delta = std::expm1(ratios.mean);
  }
  if (ratios.count >= 2) {
    // With two or three pairs, t is so large that the bound would overflow.
    const double half_width = std::min(ratios.of_mean().half_width(alpha) - ratios.rounding, 50.0);
    result.interval = widened_by_rounding(
        {std::expm1(ratios.mean - half_width), std::expm1(ratios.mean + half_width)},
        ratios.rounding);
  }
  return result;
}

Estimate table_estimate(const Run& run, const Summary& ratios, size_t metric) {
  return estimate(ratios,
                  row_alpha(run, metric) * look_at(ratios.count, run.measure.min_pairs).share);
}

Verdict verdict_of(const Run& run, const Estimate& estimate, size_t metric) {
  if (estimate.pairs < run.measure.min_pairs || !estimate.interval || !estimate.delta) {
    return Verdict::undecided;
  }
  const auto [low, high] = *estimate.interval;
  const double margin = run.measure.margin;
  if (low >= -margin && high <= margin) {
    return Verdict::same;
  }
  if ((low > 0 || high < 0) && std::abs(*estimate.delta) > margin) {
    const bool higher_is_better = run.metrics[metric].better == Better::higher;
    return (*estimate.delta > 0) == higher_is_better ? Verdict::better : Verdict::worse;
  }
  return Verdict::undecided;
}

bool is_limited_by_rounding(const Run& run, Summary ratios, size_t metric) {
  const double rounding = std::exchange(ratios.rounding, 0);
  const auto interval = table_estimate(run, ratios, metric).interval;
  return rounding > 0 && interval && ratios.count >= run.measure.min_pairs &&
         std::log((1 + interval->high) / (1 + interval->low)) < rounding / 2;
}

double wanted_precision(const MeasureSpec& measure, double delta) {
  return measure.precision.value_or(std::max(measure.margin, std::abs(delta) / 5));
}

bool reaches(const Run& run, const Summary& ratios, size_t metric, Goal goal) {
  const Estimate result = table_estimate(run, ratios, metric);
  if (verdict_of(run, result, metric) == Verdict::undecided) {
    return false;
  }
  return goal == Goal::decided || (result.interval->high - result.interval->low) / 2 <=
                                      wanted_precision(run.measure, *result.delta);
}

std::optional<size_t> pairs_to_reach(const Run& run, Summary ratios, size_t metric, Goal goal) {
  constexpr size_t k_horizon = 1000000;
  if (ratios.count < 2) {
    return run.measure.min_pairs;
  }
  for (; ratios.count < k_horizon; ++ratios.count) {
    ratios.count = look_at(ratios.count, run.measure.min_pairs).pairs;
    if (reaches(run, ratios, metric, goal)) {
      return ratios.count;
    }
  }
  return std::nullopt;
}

double mean_wall_s(Pairs pairs) {
  double total = 0;
  for (const Pair& pair : pairs) {
    total += pair.wall_s;
  }
  return pairs.empty() ? 0 : total / static_cast<double>(pairs.size());
}

}  // namespace ablab
