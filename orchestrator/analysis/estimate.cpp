#include "analysis/estimate.hpp"

#include <cmath>
#include <utility>

#include "stats/looks.hpp"

namespace ablab {
namespace {

/// The part of a row's error rate that its final interval may use. The rest makes up for stopping
/// when the variance happens to look small, and is set by simulation.
constexpr double k_final_share = 0.4;
/// A row this many margins large needs no more precision once it is decided and has this many
/// pairs.
constexpr double k_large_effect = 10;
constexpr size_t k_pairs_for_large_effect = 24;
/// A row near the margin that has had this long need only be precise, and not twice as precise.
constexpr double k_time_for_a_close_call_s = 60;

Interval widened_by_rounding(Interval interval, double rounding) {
  // An end that is exactly on zero or the margin must not miss it by the last bit.
  const auto scaled = [](double delta, double factor) {
    return std::round(((1 + delta) * std::max(factor, 0.0) - 1) * 1e12) / 1e12;
  };
  return rounding == 0
             ? interval
             : Interval{scaled(interval.low, 1 - rounding), scaled(interval.high, 1 + rounding)};
}

double half_width_of(const Estimate& estimate) {
  return (estimate.interval.value().high - estimate.interval.value().low) / 2;
}

double default_precision(const MeasureSpec& measure, double delta) {
  return std::max(measure.margin, std::abs(delta) / 5);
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

Estimate table_estimate(const MeasuredCell& measured, const Summary& ratios, Contrast contrast) {
  const MeasureSpec& measure = measured.run.measure;
  const double alpha = measured.table.row_alpha(measured.index, contrast);
  double share = look_at(ratios.count, measure.min_pairs).share;
  if (!measured.has_first_rules() && ratios.count >= measure.min_pairs) {
    const Estimate trial = estimate(ratios, alpha * k_final_share);
    const double width = half_width_of(trial) / default_precision(measure, trial.delta.value());
    // A row that is narrower than it must be has gone on for a verdict, and pays for those looks.
    share = width <= 1 ? std::max(share, k_final_share * std::pow(width, 4)) : share;
  }
  return estimate(ratios, alpha * share);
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

bool is_large_effect(const MeasureSpec& measure, double log_ratio) {
  return std::abs(log_ratio) >= std::log1p(k_large_effect * measure.margin);
}

bool is_on_margin(const MeasuredCell& measured, const Estimate& estimate, size_t metric) {
  const MeasureSpec& measure = measured.run.measure;
  if (measured.has_first_rules() || estimate.pairs < measure.min_pairs ||
      verdict_of(measured.run, estimate, metric) != Verdict::undecided) {
    return false;
  }
  const bool is_dear = !measure.precision &&
                       std::abs(estimate.delta.value()) >= measure.margin / 2 &&
                       spent_on(measured.samples) >= k_time_for_a_close_call_s;
  const double width = is_dear ? measure.margin : measure.margin / 2;
  return half_width_of(estimate) <= std::min(width, measure.precision.value_or(width));
}

bool is_limited_by_rounding(const MeasuredCell& measured, Summary ratios, Contrast contrast) {
  const double rounding = std::exchange(ratios.rounding, 0);
  if (rounding == 0 || ratios.count < measured.run.measure.min_pairs) {
    return false;
  }
  const Interval interval = table_estimate(measured, ratios, contrast).interval.value();
  return std::log((1 + interval.high) / (1 + interval.low)) < rounding / 2;
}

double wanted_precision(const MeasureSpec& measure, double delta) {
  return measure.precision.value_or(default_precision(measure, delta));
}

bool reaches(const MeasuredCell& measured, const Summary& ratios, Contrast contrast, Goal goal) {
  const MeasureSpec& measure = measured.run.measure;
  const Estimate result = table_estimate(measured, ratios, contrast);
  if (verdict_of(measured.run, result, contrast.metric) == Verdict::undecided) {
    return is_on_margin(measured, result, contrast.metric);
  }
  if (!measured.has_first_rules() && !measure.precision && is_large_effect(measure, ratios.mean) &&
      ratios.count >= k_pairs_for_large_effect) {
    return true;
  }
  return goal == Goal::decided ||
         half_width_of(result) <= wanted_precision(measure, result.delta.value());
}

std::optional<size_t> pairs_to_reach(const MeasuredCell& measured, Summary ratios,
                                     Contrast contrast, Goal goal) {
  constexpr size_t k_horizon = 1000000;
  const size_t min_pairs = measured.run.measure.min_pairs;
  if (ratios.count < 2) {
    return min_pairs;
  }
  for (; ratios.count < k_horizon; ++ratios.count) {
    ratios.count = look_at(ratios.count, min_pairs).pairs;
    if (reaches(measured, ratios, contrast, goal)) {
      return ratios.count;
    }
  }
  return std::nullopt;
}

}  // namespace ablab
