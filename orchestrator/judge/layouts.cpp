#include "judge/layouts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "judge/stopping.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"
#include "stats/looks.hpp"

namespace ablab {
namespace {

struct AcrossLayouts {
  size_t layouts = 0;
  /// The mean log ratio, treating the measured layouts as a sample of all possible ones.
  MeanEstimate effect;
  /// The standard deviation between layouts.
  double sd = 0;
  double alpha = 0;
  /// `holds`: the effect is significant and over measure.margin. `is_absent`: it is surely small.
  bool holds = false;
  bool is_absent = false;
};

/// The number of pairs in a round, which is one pass over a set of link layouts. Results are
/// evaluated only after complete rounds.
size_t round_size(const Evidence& evidence) {
  return evidence.run.measure.layouts.value_or(Policy::k_layouts_in_block) *
         evidence.cell().pairs_in_layout;
}

bool is_of_schedule(const Pair& pair, const CellSamples& samples) {
  return is_interleaved(pair.kind) == is_interleaved(samples);
}

std::vector<Pair> relinked_pairs(const CellSamples& samples, Contrast contrast) {
  std::vector<Pair> pairs;
  std::ranges::copy_if(samples.relinked, std::back_inserter(pairs), [&](const Pair& pair) {
    return is_of_schedule(pair, samples) && has_reading(pair, contrast);
  });
  return pairs;
}

/// Averages the log ratios in each group of layouts, and summarises those averages. Each group is
/// one sample, because more pairs in one layout say nothing about other layouts.
Summary by_groups_of(size_t group_size, Pairs pairs, Contrast contrast) {
  std::map<size_t, std::vector<double>> groups;
  for (size_t index = 0; index < pairs.size(); ++index) {
    groups[(pairs[index].layout - 1) / group_size].push_back(
        log_ratios(pairs.subspan(index, 1), contrast).mean);
  }
  std::vector<double> means;
  means.reserve(groups.size());
  for (const auto& group : groups) {
    means.push_back(summarise(group.second).mean);
  }
  return summarise(means);
}

/// Whether the relinked binaries give the same mean and spread as the original ones ("as built").
bool layouts_agree(const Evidence& evidence, Pairs relinked, Contrast contrast) {
  const double margin = evidence.run.measure.margin;
  const Summary as_built = evidence.ratios(deciding_pairs(evidence.samples), contrast);
  const Summary others = evidence.ratios(relinked, contrast);
  if (evidence.run.measure.layouts || as_built.count < 2 ||
      others.count < Policy::k_layouts_in_block * evidence.cell().pairs_in_layout) {
    return false;
  }
  const MeanEstimate gap = difference(as_built.of_mean(), others.of_mean());
  return others.sd <= margin + 2 * std::max(as_built.sd, std::sqrt(as_built.shared.variance)) &&
         (std::abs(gap.mean) <= margin / 2 ||
          std::abs(gap.mean) <= gap.half_width(Policy::k_alpha));
}

AcrossLayouts weigh(const Evidence& evidence, Contrast contrast) {
  const Run& run = evidence.run;
  const CellSamples& samples = evidence.samples;
  const std::vector<Pair> all = relinked_pairs(samples, contrast);
  size_t rounds = all.size() / round_size(evidence);
  while (rounds > 0 && look_at(rounds, 1).pairs != rounds) {
    --rounds;
  }
  if (rounds == 0) {
    return {};
  }
  const Pairs pairs = Pairs(all).first(rounds * round_size(evidence));
  const Summary as_built = log_ratios(deciding_pairs(samples), contrast);
  const Summary relinked = evidence.ratios(pairs, contrast);
  const auto with_noise_floor = [&](Summary summary) {
    summary.rounding = relinked.rounding;
    MeanEstimate mean = summary.of_mean();
    // A few layouts can agree by luck, so assume at least the noise of the original binaries.
    mean.standard_error =
        std::max(mean.standard_error, as_built.sd / std::sqrt(static_cast<double>(pairs.size())));
    return mean;
  };
  Summary layouts = by_groups_of(1, pairs, contrast);
  if (layouts_agree(evidence, pairs, contrast)) {
    layouts.shared = relinked.shared;
  }
  // These pairs only confirm an earlier result, so they may use the row's error rate again.
  AcrossLayouts across{
      layouts.count, with_noise_floor(layouts), layouts.sd,
      evidence.table.row_alpha(evidence.index, contrast) * look_at(rounds, 1).share};
  if (layouts.count < Policy::k_layouts_in_block) {
    // The user asked for too few layouts to generalise from, so judge only those layouts.
    across.effect.degrees_of_freedom = as_built.of_mean().degrees_of_freedom;
  }
  if (const Summary blocks = by_groups_of(Policy::k_layouts_in_block, pairs, contrast);
      blocks.count >= Policy::k_min_blocks && layouts.count % Policy::k_layouts_in_block == 0) {
    // Average by layout or by block of layouts, whichever gives the narrower interval. Picking the
    // better of two intervals doubles the risk of error, so halve alpha.
    across.alpha /= 2;
    across.effect =
        std::min(across.effect, with_noise_floor(blocks), [&](const auto& a, const auto& b) {
          return a.half_width(across.alpha) < b.half_width(across.alpha);
        });
  }
  const double size = std::abs(across.effect.mean);
  across.holds = size > std::max(across.effect.half_width(across.alpha), run.measure.margin);
  across.is_absent = size + across.effect.half_width(Policy::k_alpha) <
                     default_precision(run.measure, as_built.mean);
  return across;
}

Estimate estimate_of(const AcrossLayouts& across, double alpha) {
  const double mean = across.effect.mean;
  const double half_width = std::min(across.effect.half_width(alpha), 50.0);
  return {across.layouts, std::expm1(mean),
          Interval{std::expm1(mean - half_width), std::expm1(mean + half_width)}, across.sd};
}

/// The estimate to report if the other layouts confirm an effect; nothing otherwise.
std::optional<Estimate> confirmed(const Evidence& evidence, Estimate own,
                                  const AcrossLayouts& across, bool layouts_matter,
                                  Contrast contrast) {
  if (!across.holds) {
    return std::nullopt;
  }
  const bool has_same_sign = own.delta.value() * across.effect.mean > 0;
  if (has_same_sign && own.pairs > count_readings(deciding_pairs(evidence.samples), contrast)) {
    return own;
  }
  if (has_same_sign && !layouts_matter) {
    const Interval other = estimate_of(across, Policy::k_alpha).interval.value();
    own.interval = {std::min(own.interval.value().low, other.low),
                    std::max(own.interval.value().high, other.high)};
    return own;
  }
  // The original link layout distorts the effect, so use the estimate from the other layouts.
  const Estimate other = estimate_of(across, across.alpha);
  return has_moved(verdict_of(evidence.run, other, contrast.metric)) ? std::optional(other)
                                                                     : std::nullopt;
}

/// Whether the effect is too large to come from the link layout. If other layouts were measured,
/// they must show over half of the effect.
bool is_beyond_luck(const Evidence& evidence, const Estimate& own, Contrast contrast) {
  const Summary relinked = log_ratios(relinked_pairs(evidence.samples, contrast), contrast);
  return least_effect(own) >= Policy::k_huge_effect &&
         (relinked.count == 0 || relinked.mean / std::log1p(own.delta.value()) > 0.5);
}

Doubt describe_luck(const std::string& name, const LayoutCheck& check) {
  const Estimate& across = check.across_layouts.value();
  return {"layout-sensitive", Forbids::any,
          fmt::format(
              "{} reads {} as built, but {} ({} to {}) with the same code at other "
              "addresses ({}). That is the luck of where the code landed, so it has no "
              "verdict. Set measure.layouts to 1 to judge just this build.",
              name, format_change(check.estimate.delta.value()),
              format_change(across.delta.value()), format_change(across.interval.value().low),
              format_change(across.interval.value().high), count_of(across.pairs, "link layout"))};
}

Doubt describe_unfinished(const Run& run, const std::string& name, const LayoutCheck& check) {
  const size_t layouts = check.across_layouts ? check.across_layouts->pairs : 0;
  return {"layouts-unfinished", Forbids::any,
          fmt::format("{} reads {} as built, and {} it yet. Raise {}.", name,
                      format_change(check.estimate.delta.value()),
                      layouts == 0 ? "no other link layout has confirmed"
                                   : count_of(layouts, "other link layout") + " did not confirm",
                      run.measure.layouts && layouts > 0
                          ? "measure.layouts, or set it to auto"
                          : "measure.budget or measure.max_pairs, and add --resume")};
}

/// `is_open` tells whether another round could still change the row's verdict or precision.
bool wants_layout(const Evidence& evidence, const Summary& ratios, Contrast contrast,
                  bool is_open) {
  const MeasureSpec& measure = evidence.run.measure;
  const size_t taken = relinked_pairs(evidence.samples, contrast).size();
  if (taken == 0) {
    // Relinked pairs can count toward min_pairs, so relinking may start after only `least` pairs.
    // For a huge effect, `least` is enough for a verdict without any relinking.
    const size_t as_built = count_readings(deciding_pairs(evidence.samples), contrast);
    const size_t least = std::abs(ratios.mean) >= Policy::k_huge_effect
                             ? Policy::k_pairs_to_decide_large_effect
                             : Policy::k_pairs_for_interval;
    // One set of layouts may take a hundred pairs. Before so long a set, wait for min_pairs pairs.
    const bool is_long_block = evidence.cell().pairs_in_layout > 1 && !measure.layouts;
    return as_built >= (is_long_block ? measure.min_pairs : std::min(least, measure.min_pairs)) &&
           as_built + (measure.layouts ? 0 : Policy::k_layouts_in_block) >= measure.min_pairs &&
           (measure.layouts || is_open ||
            (!is_suite(evidence.run) && looks_moved(measure, ratios)));
  }
  const size_t rounds = taken / round_size(evidence);
  const bool is_at_a_look = taken % round_size(evidence) == 0 && look_at(rounds, 1).pairs == rounds;
  return !is_at_a_look ||
         (is_open && taken / evidence.cell().pairs_in_layout <
                         std::clamp(measure.max_pairs, 2 * Policy::k_layouts_in_block,
                                    Policy::k_max_relinked_pairs));
}

}  // namespace

Summary row_ratios(const Evidence& evidence, Contrast contrast) {
  const Pairs as_built = deciding_pairs(evidence.samples);
  std::vector<Pair> pairs = relinked_pairs(evidence.samples, contrast);
  if (!layouts_agree(evidence, pairs, contrast)) {
    return evidence.ratios(as_built, contrast);
  }
  pairs.insert(pairs.end(), as_built.begin(), as_built.end());
  return evidence.ratios(pairs, contrast);
}

size_t next_layout(const Evidence& evidence) {
  const auto is_taken = [&](const Pair& pair) { return is_of_schedule(pair, evidence.samples); };
  const size_t taken = std::ranges::count_if(evidence.samples.relinked, is_taken);
  return 1 +
         taken / evidence.cell().pairs_in_layout % evidence.run.measure.layouts.value_or(SIZE_MAX);
}

LayoutCheck check_layouts(const Evidence& evidence, const Summary& ratios, Contrast contrast) {
  const Run& run = evidence.run;
  const Estimate own = table_estimate(evidence, ratios, contrast);
  LayoutCheck check{own};
  const std::vector<Inspection>& inspections = evidence.cell().inspections;
  if (inspections.empty() || inspections[contrast.arm].relinked_files.empty() ||
      run.metrics[contrast.metric].side) {
    return check;
  }
  const Pairs as_built = deciding_pairs(evidence.samples);
  const AcrossLayouts across = weigh(evidence, contrast);
  if (across.layouts > 0) {
    check.layouts = across.layouts;
    check.as_built = table_estimate(evidence, evidence.ratios(as_built, contrast), contrast);
    check.across_layouts = estimate_of(across, Policy::k_alpha);
  }
  const std::string name = row_name(run, {evidence.index, contrast.arm, contrast.metric});
  bool is_open = false;
  if (has_moved(verdict_of(run, own, contrast.metric))) {
    const Interval other = check.across_layouts.value_or(own).interval.value();
    const bool layouts_matter = other.low > own.interval.value().high ||
                                other.high < own.interval.value().low ||
                                across.sd > 3 * own.sd + run.measure.margin;
    const auto held = confirmed(evidence, own, across, layouts_matter, contrast);
    if (held) {
      check.estimate = *held;
    } else if (across.is_absent || layouts_matter) {
      check.doubts.push_back(describe_luck(name, check));
    } else if (!is_beyond_luck(evidence, own, contrast)) {
      check.doubts.push_back(describe_unfinished(run, name, check));
    }
    check.layouts = held ? check.layouts : 1;
    is_open = held ? ratios.count == count_readings(as_built, contrast) &&
                         across.effect.half_width(Policy::k_alpha) >
                             run.measure.precision.value_or(HUGE_VAL)
                   : !across.is_absent;
  } else if (is_suite(run) && verdict_of(run, own, contrast.metric) == Verdict::undecided) {
    // If the case seems to differ, relink it early: relinked pairs both narrow the interval and
    // confirm the effect. A large suite has more false alarms, so its `alpha` is smaller.
    const double alpha =
        std::min(Policy::k_hint_alpha, evidence.table.row_alpha(evidence.index, contrast));
    const bool is_contradicted =
        across.layouts > 0 &&
        !looks_moved(run.measure, log_ratios(relinked_pairs(evidence.samples, contrast), contrast),
                     Policy::k_suspicion_alpha);
    is_open = ratios.count >= Policy::k_pairs_to_suspect_case && !is_contradicted &&
              looks_moved(run.measure, ratios, alpha) && !across.is_absent &&
              wants_more_pairs(evidence, ratios, contrast);
  }
  if (across.holds && verdict_of(run, own, contrast.metric) == Verdict::same) {
    check.doubts.push_back(describe_luck(name, check));
  }
  if (wants_layout(evidence, ratios, contrast, is_open)) {
    check.doubts.push_back({.remedy = Remedy::layouts});
  }
  return check;
}

}  // namespace ablab
