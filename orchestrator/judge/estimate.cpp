#include "judge/estimate.hpp"

#include <cmath>

#include "stats/looks.hpp"

namespace ablab {
namespace {

Interval widened_by_rounding(Interval interval, double rounding) {
  // Round to 12 decimals. Floating-point error must not push a bound across a verdict's threshold.
  const auto scaled = [](double delta, double factor) {
    return std::round(((1 + delta) * std::max(factor, 0.0) - 1) * 1e12) / 1e12;
  };
  return rounding == 0
             ? interval
             : Interval{scaled(interval.low, 1 - rounding), scaled(interval.high, 1 + rounding)};
}

}  // namespace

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

Estimate table_estimate(const Evidence& evidence, const Summary& ratios, Contrast contrast) {
  const MeasureSpec& measure = evidence.run.measure;
  const double alpha = evidence.table.row_alpha(evidence.index, contrast);
  double share = look_at(ratios.count, measure.min_pairs).share;
  if (ratios.count >= measure.min_pairs) {
    const Estimate trial = estimate(ratios, alpha * Policy::k_final_share);
    const double width = half_width_of(trial) / default_precision(measure, trial.delta.value());
    // A row that ran past the required precision (width < 1) had extra chances of a false verdict.
    // To make up for that, its share of `alpha` shrinks with the width.
    share = width <= 1 ? std::max(share, Policy::k_final_share * std::pow(width, 4)) : share;
  }
  return estimate(ratios, alpha * share);
}

Verdict verdict_of(const Run& run, const Estimate& estimate, size_t metric) {
  return verdict_of(estimate, run.measure.margin, run.metrics[metric].better);
}

Verdict verdict_of(const Estimate& estimate, double margin, Better better) {
  if (!estimate.interval || !estimate.delta) {
    return Verdict::undecided;
  }
  const auto [low, high] = *estimate.interval;
  if (low >= -margin && high <= margin) {
    return Verdict::same;
  }
  if ((low > 0 || high < 0) && std::abs(*estimate.delta) > margin) {
    return (*estimate.delta > 0) == (better == Better::higher) ? Verdict::better : Verdict::worse;
  }
  return Verdict::undecided;
}

bool is_large_effect(const MeasureSpec& measure, double log_ratio) {
  return std::abs(log_ratio) >= std::log1p(Policy::k_margins_in_large_effect * measure.margin);
}

double least_effect(const Estimate& estimate) {
  const auto [low, high] = estimate.interval.value_or(Interval{});
  return std::max({0.0, std::log1p(low), -std::log1p(high)});
}

bool looks_moved(const MeasureSpec& measure, const Summary& ratios, double alpha) {
  return ratios.count >= Policy::k_pairs_for_interval && std::abs(ratios.mean) > measure.margin &&
         std::abs(ratios.mean) > ratios.of_mean().half_width(alpha);
}

double half_width_of(const Estimate& estimate) {
  return (estimate.interval.value().high - estimate.interval.value().low) / 2;
}

double default_precision(const MeasureSpec& measure, double delta) {
  return std::max(measure.margin, Policy::k_precise_part * std::abs(delta));
}

}  // namespace ablab
