#include "planner/cell_plan.hpp"

#include <cmath>

#include "judge/layouts.hpp"
#include "judge/pausing.hpp"
#include "judge/stopping.hpp"
#include "judge/turns.hpp"
#include "record/kinds.hpp"

namespace ablab {
namespace {

constexpr size_t k_turns_per_whole_pair = 8;
constexpr size_t k_pairs_per_probe = 6;
/// Probes (pairs with extra pauses) are taken this often once they suggest that pausing adds bias.
constexpr size_t k_pairs_per_doubtful_probe = 2;
/// The pairs needed to decide that a cell needs no interleaving. Two pairs could agree by luck.
constexpr size_t k_pairs_to_settle_schedule = 4;
/// A suite may spend this much more time on relinked binaries than on the original ones.
constexpr double k_lead_of_layouts_s = 10;
/// The most consecutive pairs for just the cases that seem to differ. Even a short pair is costly,
/// because the whole suite is judged again after it.
constexpr size_t k_max_pairs_for_suspects = 32;

/// Whether unpaused launches are good enough, so that the cell needs no turns. They must either
/// show a huge effect, or be on course for a precise result within 2 * min_pairs pairs.
bool is_quiet(const Evidence& evidence) {
  const MeasureSpec& measure = evidence.run.measure;
  return std::ranges::all_of(speed_contrasts(evidence.run), [&](Contrast contrast) {
    Summary ratios = evidence.ratios(evidence.samples.launches, contrast);
    if (ratios.count < 2) {
      return false;
    }
    ratios.count = std::max(ratios.count, 2 * measure.min_pairs);
    return (std::abs(ratios.mean) >= Policy::k_huge_effect && !measure.precision) ||
           is_precise(measure, table_estimate(evidence, ratios, contrast));
  });
}

bool wants_finer_cross_check(const Evidence& evidence) {
  const MeasureSpec& measure = evidence.run.measure;
  if (!measure.cross_check || evidence.samples.launches.size() >= measure.max_pairs) {
    return false;
  }
  return std::ranges::any_of(speed_contrasts(evidence.run), [&](Contrast contrast) {
    const auto bias = bias_of_turns(evidence, contrast);
    return !evidence.cell().is_control(contrast.arm) &&
           (!bias || std::max(-bias->low, bias->high) > *measure.cross_check);
  });
}

/// Whether a suite has used up its time for other link layouts. Without this limit, one case could
/// spend minutes on layouts while the other cases wait for pairs.
bool have_layouts_had_their_share(const Evidence& evidence) {
  const auto total_s = [](Pairs pairs) {
    return mean_wall_s(pairs) * static_cast<double>(pairs.size());
  };
  const CellSamples& samples = evidence.samples;
  return is_suite(evidence.run) && samples.relinked.size() % evidence.cell().pairs_in_layout == 0 &&
         total_s(samples.relinked) > total_s(samples.launches) + k_lead_of_layouts_s;
}

CellPlan plan_whole_launches(const Evidence& evidence, const Needs& needs) {
  // A verdict needs other link layouts, so measure those before narrowing the interval.
  if (needs.remedies.contains(Remedy::layouts) &&
      !(needs.remedies.contains(Remedy::pairs) && have_layouts_had_their_share(evidence))) {
    return {PairKind::launches, "", next_layout(evidence)};
  }
  return needs.remedies.contains(Remedy::pairs) ? CellPlan{PairKind::launches} : CellPlan{};
}

CellPlan plan_lockstep(const Evidence& evidence, const Needs& needs) {
  const CellSamples& samples = evidence.samples;
  // A resumed run may already have settled on whole launches. If so, continue with them.
  if (samples.interleaved.empty()) {
    return samples.launches.size() < k_pairs_to_settle_schedule
               ? CellPlan{PairKind::lockstep}
               : plan_whole_launches(evidence, needs);
  }
  if (const Assessment found = assess_turns(evidence); found.trust == Trust::unsound) {
    return {PairKind::launches, found.reason};
  }
  if (needs.remedies.contains(Remedy::layouts)) {
    return {PairKind::lockstep, "", next_layout(evidence)};
  }
  if (needs.remedies.contains(Remedy::pairs)) {
    return {PairKind::lockstep};
  }
  return wants_finer_cross_check(evidence) ? CellPlan{PairKind::launches} : CellPlan{};
}

CellPlan plan_turns(const Evidence& evidence, const Needs& needs, Trust trust) {
  const PairKind kind = evidence.cell().has_lockstep ? PairKind::lockstep : PairKind::turns;
  const size_t whole = evidence.samples.launches.size();
  const size_t turns = evidence.samples.interleaved.size();
  // Pairs in turns are the most precise, so get an interval from them before checking for bias.
  if (turns < Policy::k_pairs_for_interval) {
    return {trust == Trust::doubtful ? PairKind::launches : kind};
  }
  if (needs.remedies.contains(Remedy::layouts)) {
    return {kind, "", next_layout(evidence)};
  }
  const MeasureSpec& measure = evidence.run.measure;
  const size_t all_turns = turns + evidence.samples.relinked.size();
  const bool wants_pairs = needs.remedies.contains(Remedy::pairs);
  if (needs.remedies.contains(Remedy::whole_launches) &&
      (!wants_pairs || all_turns >= measure.min_pairs)) {
    // Turns and whole launches may disagree because either one is noisy, so take more of both.
    const bool turns_behind = all_turns + 3 <= whole && turns < measure.max_pairs;
    return {turns_behind ? kind : PairKind::launches};
  }
  if (wants_pairs) {
    return {whole * k_turns_per_whole_pair < turns ? PairKind::launches : kind};
  }
  return wants_finer_cross_check(evidence) ? CellPlan{PairKind::launches} : CellPlan{};
}

size_t pairs_per_probe(const Evidence& evidence) {
  const bool is_doubtful =
      std::ranges::any_of(speed_contrasts(evidence.run), [&](Contrast contrast) {
        return bias_of_pausing(log_ratios(evidence.samples.interleaved, contrast),
                               log_ratios(evidence.samples.probes, contrast)) >
               evidence.run.measure.margin / 4;
      });
  return is_doubtful ? k_pairs_per_doubtful_probe : k_pairs_per_probe;
}

CellPlan plan_counted_pair(const Evidence& evidence, const Needs& needs) {
  const auto& [run, cell, samples, table] = evidence;
  if (needs.is_futile) {
    return {};
  }
  if (only_whole_launches(run, cell, samples)) {
    if (is_interleaved(samples)) {
      const std::string reason = why_not_interleaved(run, cell);
      return {PairKind::launches, reason.empty() ? "measure.schedule was changed" : reason};
    }
    return samples.has_pairs() ? plan_whole_launches(evidence, needs)
                               : CellPlan{PairKind::launches};
  }
  if (std::string obstacle = obstacle_to_interleaving(run, samples); !obstacle.empty()) {
    return {PairKind::launches, obstacle};
  }
  if (!needs_cross_check(evidence)) {
    return plan_lockstep(evidence, needs);
  }
  if (!samples.has_pairs()) {
    return {PairKind::launches};
  }

  const bool automatic =
      run.measure.schedule == Schedule::automatic || evidence.cell().has_lockstep;
  if (automatic && run.measure.max_pairs < Policy::k_cross_check_pairs &&
      samples.interleaved.empty()) {
    return plan_whole_launches(evidence, needs);
  }
  const Assessment assessment = assess_turns(evidence);
  if (automatic && assessment.trust == Trust::unsound) {
    return {PairKind::launches, assessment.reason};
  }
  if (samples.launches.size() < opening_pairs(evidence)) {
    return {PairKind::launches};
  }
  if (automatic && samples.interleaved.empty() && is_quiet(evidence)) {
    return samples.launches.size() < k_pairs_to_settle_schedule
               ? CellPlan{PairKind::launches}
               : plan_whole_launches(evidence, needs);
  }
  return plan_turns(evidence, needs, assessment.trust);
}

}  // namespace

CellPlan plan_cell(const Evidence& evidence, const Needs& needs) {
  CellPlan plan = plan_counted_pair(evidence, needs);
  // Mix in probes early. These are pairs with extra pauses, which measure the bias from pausing.
  // Controls need none, as pauses slow both arms equally. Servers are never paused mid-request.
  const size_t counted = evidence.samples.interleaved.size();
  if (plan.next && is_interleaved(*plan.next) && counted >= Policy::k_pairs_for_interval &&
      evidence.samples.probes.size() * pairs_per_probe(evidence) < counted &&
      !evidence.cell().is_all_controls() && !traits_of(evidence.run).serves_requests) {
    return {.next = plan.next, .is_probe = true};
  }
  return plan;
}

std::vector<size_t> metrics_to_read(const Evidence& evidence, const Needs& needs, size_t layout) {
  const auto lacking = needs.remedies.find(layout > 0 ? Remedy::layouts : Remedy::pairs);
  if (lacking == needs.remedies.end() || layout > 0 || needs.suspects.empty()) {
    return lacking == needs.remedies.end() ? std::vector<size_t>{} : lacking->second;
  }
  // Alternate: one pair for all undecided cases, then an equal time for only the suspect cases.
  const std::vector<Pair>& pairs = evidence.samples.launches;
  const auto is_for_all = [&](const Pair& pair) {
    return std::ranges::all_of(lacking->second, [&](size_t metric) {
      return has_reading(pair, {1, metric});
    });
  };
  const auto last = std::find_if(pairs.rbegin(), pairs.rend(), is_for_all);
  const Pairs since(last.base(), pairs.end());
  return last != pairs.rend() && since.size() < k_max_pairs_for_suspects &&
                 mean_wall_s(since) * static_cast<double>(since.size()) < last->wall_s
             ? needs.suspects
             : lacking->second;
}

bool has_shown_the_noise(const Evidence& evidence) {
  const Pairs pairs = deciding_pairs(evidence.samples);
  const bool is_schedule_settled = is_interleaved(evidence.samples) || pairs.size() >= 3;
  return is_schedule_settled && pairs.size() >= 2 &&
         std::ranges::none_of(speed_contrasts(evidence.run), [&](Contrast contrast) {
           const MeanEstimate ratio = evidence.ratios(pairs, contrast).of_mean();
           return std::abs(ratio.mean) >
                  std::max(evidence.run.measure.margin, ratio.half_width(Policy::k_alpha));
         });
}

double seconds_to_finish(const Evidence& evidence) {
  const MeasureSpec& measure = evidence.run.measure;
  const double pair_s = seconds_per_pair(evidence);
  double seconds = 0;
  for (const Contrast contrast : speed_contrasts(evidence.run)) {
    const Summary ratios = row_ratios(evidence, contrast);
    const auto until = [&](size_t count) {
      return pair_s * static_cast<double>(std::max(count, ratios.count + 1) - ratios.count);
    };
    // Before min_pairs, the spread is too uncertain for a forecast, so assume 2 * min_pairs.
    const double needed_s =
        ratios.count < measure.min_pairs
            ? until(2 * measure.min_pairs)
            : seconds_to_reach(evidence, ratios, contrast, Goal::finished).value_or(HUGE_VAL);
    const double own_s = std::min(needed_s, until(measure.max_pairs));
    seconds = is_suite(evidence.run) ? seconds + own_s : std::max(seconds, own_s);
  }
  return seconds;
}

}  // namespace ablab
