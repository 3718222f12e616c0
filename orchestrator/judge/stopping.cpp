#include "judge/stopping.hpp"

#include <cmath>
#include <utility>

#include "stats/looks.hpp"

namespace ablab {
namespace {

Verdict verdict_of(const Evidence& evidence, const Summary& ratios, Contrast contrast) {
  return verdict_of(evidence.run, table_estimate(evidence, ratios, contrast), contrast.metric);
}

/// Whether a row has reached `goal`. A row that is too close to call counts as having reached it.
/// The row must have at least min_pairs pairs.
bool reaches(const Evidence& evidence, const Summary& ratios, Contrast contrast, Goal goal) {
  const MeasureSpec& measure = evidence.run.measure;
  const Estimate result = table_estimate(evidence, ratios, contrast);
  if (verdict_of(evidence.run, result, contrast.metric) == Verdict::undecided) {
    return is_on_margin(evidence, ratios, contrast);
  }
  const bool needs_no_precision = evidence.cell().is_control(contrast.arm) ||
                                  (is_large_effect(measure, ratios.mean) &&
                                   ratios.count >= Policy::k_pairs_to_size_large_effect);
  return goal == Goal::decided || (needs_no_precision && !measure.precision) ||
         is_precise(measure, result);
}

/// Whether most of the interval's width is due to rounded output, so more pairs cannot narrow it.
bool is_limited_by_rounding(const Evidence& evidence, Summary ratios, Contrast contrast) {
  const double rounding = std::exchange(ratios.rounding, 0);
  if (rounding == 0) {
    return false;
  }
  const Interval interval = table_estimate(evidence, ratios, contrast).interval.value();
  return std::log((1 + interval.high) / (1 + interval.low)) < rounding / 2;
}

/// Whether a `better` or `same` row has too few pairs to have caught a rare slow launch.
bool may_miss_bad_launches(const Evidence& evidence, const Summary& ratios, Contrast contrast) {
  return !evidence.cell().is_control(contrast.arm) &&
         std::abs(ratios.mean) < Policy::k_gain_to_outweigh_bad_launches &&
         std::pow(1 - Policy::k_bad_launch_rate, ratios.count) >
             Policy::k_bad_launch_share * evidence.table.row_alpha(evidence.index, contrast) &&
         spent_on(evidence.samples) < Policy::k_time_to_show_bad_launches_s &&
         is_favourable(verdict_of(evidence, ratios, contrast));
}

}  // namespace

bool is_on_margin(const Evidence& evidence, Summary ratios, Contrast contrast) {
  const MeasureSpec& measure = evidence.run.measure;
  const Estimate result = table_estimate(evidence, ratios, contrast);
  if (ratios.count < measure.min_pairs || !is_precise(measure, result) ||
      verdict_of(evidence.run, result, contrast.metric) != Verdict::undecided) {
    return false;
  }
  ratios.count *= Policy::k_reach;
  return half_width_of(result) <= measure.margin / 2 ||
         (!measure.precision && spent_on(evidence.samples) >= Policy::k_time_for_close_call_s &&
          verdict_of(evidence, ratios, contrast) == Verdict::undecided);
}

bool is_precise(const MeasureSpec& measure, const Estimate& estimate) {
  return estimate.interval &&
         half_width_of(estimate) <=
             measure.precision.value_or(default_precision(measure, estimate.delta.value()));
}

bool wants_more_pairs(const Evidence& evidence, const Summary& ratios, Contrast contrast) {
  const MeasureSpec& measure = evidence.run.measure;
  if (std::max(ratios.count, count_readings(deciding_pairs(evidence.samples), contrast)) >=
      measure.max_pairs) {
    return false;
  }
  return ratios.count < measure.min_pairs || may_miss_bad_launches(evidence, ratios, contrast) ||
         !(reaches(evidence, ratios, contrast, Goal::finished) ||
           is_limited_by_rounding(evidence, ratios, contrast));
}

std::optional<double> seconds_to_reach(const Evidence& evidence, Summary ratios, Contrast contrast,
                                       Goal goal) {
  constexpr size_t k_horizon = 1000000;
  const size_t taken = ratios.count;
  while (ratios.count < k_horizon) {
    ratios.count = look_at(ratios.count + 1, evidence.run.measure.min_pairs).pairs;
    if (reaches(evidence, ratios, contrast, goal)) {
      return static_cast<double>(ratios.count - taken) * seconds_per_pair(evidence);
    }
  }
  return std::nullopt;
}

}  // namespace ablab
