#include "planner/cell_plan.hpp"

#include <cmath>

#include "analysis/guards.hpp"
#include "analysis/layouts.hpp"
#include "stats/looks.hpp"

namespace ablab {
namespace {

constexpr size_t k_turns_per_whole_pair = 8;
/// So many pairs miss a launch that goes wrong one time in ten in under 1% of runs. Where launches
/// are dear, the report names the rate that was not excluded instead.
constexpr size_t k_pairs_to_show_bad_launches = 48;
constexpr double k_time_to_show_bad_launches_s = 20;
/// As a log ratio. It survives a launch in ten that takes three times as long.
constexpr double k_gain_to_outweigh_bad_launches = 0.25;

Goal goal_of(const MeasuredCell& measured, size_t arm) {
  return measured.cell().is_control(arm) && !measured.run.measure.precision
             ? Goal::decided
             : Goal::decided_and_precise;
}

bool has_enough_pairs(const MeasuredCell& measured) {
  const Run& run = measured.run;
  const size_t as_built = deciding_pairs(measured.samples).size();
  if (as_built >= run.measure.max_pairs) {
    return true;
  }
  if (measured.has_first_rules() && look_at(as_built, run.measure.min_pairs).pairs != as_built) {
    return false;
  }
  const double spent_s = spent_on(measured.samples);
  return std::ranges::all_of(speed_contrasts(run), [&](Contrast contrast) {
    const Summary ratios = row_ratios(measured, contrast);
    if (ratios.count >= run.measure.max_pairs) {
      return true;
    }
    const bool may_miss_bad_launches =
        !measured.has_first_rules() && !measured.cell().is_control(contrast.arm) &&
        std::abs(ratios.mean) < k_gain_to_outweigh_bad_launches &&
        ratios.count < k_pairs_to_show_bad_launches && spent_s < k_time_to_show_bad_launches_s;
    if (may_miss_bad_launches &&
        is_favourable(
            verdict_of(run, table_estimate(measured, ratios, contrast), contrast.metric))) {
      return false;
    }
    return reaches(measured, ratios, contrast, goal_of(measured, contrast.arm)) ||
           is_limited_by_rounding(measured, ratios, contrast);
  });
}

/// Whether whole launches are on course for the wanted precision by twice the minimum count.
/// They assume less than turns, so they are preferred then.
bool is_quiet(const MeasuredCell& measured) {
  const MeasureSpec& measure = measured.run.measure;
  return std::ranges::all_of(speed_contrasts(measured.run), [&](Contrast contrast) {
    Summary ratios = measured.ratios(measured.samples.launches, contrast);
    if (ratios.count < 2) {
      return false;
    }
    ratios.count = std::max(ratios.count, 2 * measure.min_pairs);
    const auto [low, high] = table_estimate(measured, ratios, contrast).interval.value();
    return (high - low) / 2 <= wanted_precision(measure, std::expm1(ratios.mean));
  });
}

bool wants_finer_cross_check(const MeasuredCell& measured) {
  const MeasureSpec& measure = measured.run.measure;
  if (!measure.cross_check || measured.samples.launches.size() >= measure.max_pairs) {
    return false;
  }
  return std::ranges::any_of(speed_contrasts(measured.run), [&](Contrast contrast) {
    const auto bias = bias_of_turns(measured, contrast);
    return !measured.cell().is_control(contrast.arm) && bias &&
           std::max(-bias->low, bias->high) > *measure.cross_check;
  });
}

CellPlan plan_whole_launches(const MeasuredCell& measured) {
  // Layouts come before more precision, so that a short budget still ends in a verdict.
  if (const size_t layout = next_layout(measured)) {
    return {PairKind::launches, "", layout};
  }
  return has_enough_pairs(measured) ? CellPlan{} : CellPlan{PairKind::launches};
}

CellPlan plan_turns(const MeasuredCell& measured, Trust trust) {
  const size_t whole = measured.samples.launches.size();
  const size_t turns = measured.samples.turns.size();
  // Turns tell the most, so the cross-check waits until they have given a figure.
  if (turns < 2) {
    return {trust == Trust::doubtful ? PairKind::launches : PairKind::turns};
  }
  if (const size_t layout = next_layout(measured)) {
    return {PairKind::turns, "", layout};
  }
  const MeasureSpec& measure = measured.run.measure;
  const size_t all_turns = turns + measured.samples.relinked.size();
  const bool enough = has_enough_pairs(measured);
  if (trust != Trust::sound && (enough || all_turns >= measure.min_pairs)) {
    // Either schedule may have been unlucky, so both get more pairs.
    const bool turns_behind = all_turns + 3 <= whole && turns < measure.max_pairs;
    return {turns_behind ? PairKind::turns : PairKind::launches};
  }
  if (!enough) {
    return {whole * k_turns_per_whole_pair < turns ? PairKind::launches : PairKind::turns};
  }
  return wants_finer_cross_check(measured) ? CellPlan{PairKind::launches} : CellPlan{};
}

}  // namespace

CellPlan plan_cell(const MeasuredCell& measured) {
  const auto& [run, cell, samples, table] = measured;
  if (!samples.has_pairs()) {
    return {measured.cell().first_repetition == FirstRepetition::unknown ? PairKind::warm_up
                                                                         : PairKind::launches};
  }
  if (run.measure.schedule == Schedule::launches && uses_turns(samples)) {
    return {PairKind::launches, "measure.schedule was changed"};
  }
  if (only_whole_launches(run, cell, samples)) {
    return plan_whole_launches(measured);
  }
  if (std::string obstacle = obstacle_to_turns(run, samples); !obstacle.empty()) {
    return {PairKind::launches, obstacle};
  }

  const bool automatic = run.measure.schedule == Schedule::automatic;
  if (automatic && run.measure.max_pairs < k_cross_check_pairs && samples.turns.empty()) {
    return plan_whole_launches(measured);
  }
  const Assessment assessment = assess_turns(measured);
  if (automatic && assessment.trust == Trust::unsound) {
    return {PairKind::launches, assessment.reason};
  }
  if (samples.launches.size() < opening_pairs(measured)) {
    return {PairKind::launches};
  }
  if (automatic && samples.turns.empty() && is_quiet(measured)) {
    // Two pairs can agree by luck, so other layouts wait until the schedule is certain.
    return samples.launches.size() < 4 ? CellPlan{PairKind::launches}
                                       : plan_whole_launches(measured);
  }
  // Forced turns that failed for good can only be finished.
  return plan_turns(measured, assessment.trust == Trust::unsound ? Trust::sound : assessment.trust);
}

bool has_shown_the_noise(const MeasuredCell& measured) {
  const Pairs pairs = deciding_pairs(measured.samples);
  const bool is_schedule_settled = uses_turns(measured.samples) || pairs.size() >= 3;
  return is_schedule_settled && pairs.size() >= 2 &&
         std::ranges::none_of(speed_contrasts(measured.run), [&](Contrast contrast) {
           const MeanEstimate ratio = measured.ratios(pairs, contrast).of_mean();
           return std::abs(ratio.mean) >
                  std::max(measured.run.measure.margin, ratio.half_width(0.05));
         });
}

bool is_precise(const MeasuredCell& measured) {
  return std::ranges::all_of(speed_contrasts(measured.run), [&](Contrast contrast) {
    const Estimate result = table_estimate(measured, row_ratios(measured, contrast), contrast);
    return result.interval && result.interval->high - result.interval->low <=
                                  2 * wanted_precision(measured.run.measure, result.delta.value());
  });
}

double seconds_to_finish(const MeasuredCell& measured) {
  const MeasureSpec& measure = measured.run.measure;
  const Pairs pairs = deciding_pairs(measured.samples);
  double seconds = 0;
  for (const Contrast contrast : speed_contrasts(measured.run)) {
    const Summary ratios = row_ratios(measured, contrast);
    // The first few whole launches say little about how many turns it will take.
    const size_t needed =
        ratios.count < measure.min_pairs
            ? 2 * measure.min_pairs
            : pairs_to_reach(measured, ratios, contrast, goal_of(measured, contrast.arm))
                  .value_or(measure.max_pairs);
    const size_t more =
        std::max(std::min(needed, measure.max_pairs), ratios.count + 1) - ratios.count;
    seconds = std::max(seconds,
                       static_cast<double>(more) *
                           mean_wall_s(pairs.empty() ? Pairs(measured.samples.warm_ups) : pairs));
  }
  return seconds;
}

}  // namespace ablab
