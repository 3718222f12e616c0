#include "analysis/layouts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/faults.hpp"
#include "analysis/guards.hpp"
#include "base/units.hpp"
#include "record/names.hpp"
#include "stats/looks.hpp"

namespace ablab {
namespace {

/// For all rows together. These pairs are fresh, and test another hypothesis than those as built.
constexpr double k_layout_alpha = 0.05;
constexpr size_t k_max_relinked_pairs = 96;
constexpr size_t k_min_blocks = 3;

enum class LayoutFinding { open, holds, absent };

struct LayoutEvidence {
  size_t layouts = 0;
  /// Of the log ratio, over all layouts that could have been drawn.
  MeanEstimate effect;
  /// Between layouts.
  double sd = 0;
  double alpha = 0;
  LayoutFinding finding = LayoutFinding::open;
};

bool can_relink(const Cell& cell, size_t arm) {
  return !cell.inspections.empty() && !cell.inspections[arm].relinked_files.empty();
}

/// Evidence is weighed after whole rounds: a block, or all of a given number of layouts.
size_t round_size(const Run& run) {
  return run.measure.layouts.value_or(k_layouts_in_block);
}

std::vector<Pair> relinked_pairs(const CellSamples& samples) {
  std::vector<Pair> pairs = samples.relinked;
  std::erase_if(pairs, [&](const Pair& pair) {
    return (pair.kind == PairKind::turns) != uses_turns(samples);
  });
  return pairs;
}

/// The mean log ratio of each group of layouts. More pairs of one layout are no new evidence.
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

/// Whether the other layouts' pairs look like more pairs as built, in their mean and their spread.
bool layouts_agree(const MeasuredCell& measured, Pairs relinked, Contrast contrast) {
  const double margin = measured.run.measure.margin;
  const Summary as_built = measured.ratios(deciding_pairs(measured.samples), contrast);
  const Summary others = measured.ratios(relinked, contrast);
  if (measured.run.measure.layouts || as_built.count < 2 || others.count < k_layouts_in_block) {
    return false;
  }
  const MeanEstimate gap = difference(as_built.of_mean(), others.of_mean());
  return others.sd <= margin + 2 * std::max(as_built.sd, std::sqrt(as_built.shared.variance)) &&
         (std::abs(gap.mean) <= margin / 2 || std::abs(gap.mean) <= gap.half_width(0.05));
}

LayoutEvidence weigh(const MeasuredCell& measured, Contrast contrast) {
  const Run& run = measured.run;
  const CellSamples& samples = measured.samples;
  const std::vector<Pair> all = relinked_pairs(samples);
  size_t rounds = all.size() / round_size(run);
  while (rounds > 0 && look_at(rounds, 1).pairs != rounds) {
    --rounds;
  }
  if (rounds == 0) {
    return {};
  }
  const Pairs pairs = Pairs(all).first(rounds * round_size(run));
  const Summary as_built = log_ratios(deciding_pairs(samples), contrast);
  const Summary relinked = measured.ratios(pairs, contrast);
  const auto with_noise_floor = [&](Summary summary) {
    summary.rounding = relinked.rounding;
    MeanEstimate mean = summary.of_mean();
    // A few layouts can agree by luck, but cannot be less noisy than the pairs as built.
    mean.standard_error =
        std::max(mean.standard_error, as_built.sd / std::sqrt(static_cast<double>(pairs.size())));
    return mean;
  };
  const auto changed_cells =
      std::ranges::count_if(run.cells, [](const Cell& cell) { return !cell.is_all_controls(); });
  Summary layouts = by_groups_of(1, pairs, contrast);
  if (layouts_agree(measured, pairs, contrast)) {
    layouts.shared = relinked.shared;
  }
  LayoutEvidence evidence{layouts.count, with_noise_floor(layouts), layouts.sd,
                          k_layout_alpha * look_at(rounds, 1).share /
                              static_cast<double>(changed_cells * speed_contrasts(run).size())};
  if (layouts.count < k_layouts_in_block) {
    // So few are no sample of all layouts. The user has asked about just these.
    evidence.effect.degrees_of_freedom = as_built.of_mean().degrees_of_freedom;
  }
  if (const Summary blocks = by_groups_of(k_layouts_in_block, pairs, contrast);
      blocks.count >= k_min_blocks && layouts.count % k_layouts_in_block == 0) {
    // Both intervals are valid, so the narrower may be taken at half the error rate.
    evidence.alpha /= 2;
    evidence.effect =
        std::min(evidence.effect, with_noise_floor(blocks), [&](const auto& a, const auto& b) {
          return a.half_width(evidence.alpha) < b.half_width(evidence.alpha);
        });
  }
  const double size = std::abs(evidence.effect.mean);
  const bool is_large = size > run.measure.margin || evidence.effect.mean / as_built.mean > 0.5;
  if (size > evidence.effect.half_width(evidence.alpha) && is_large) {
    evidence.finding = LayoutFinding::holds;
  } else if (size + evidence.effect.half_width(0.05) <
             std::max(run.measure.margin, std::abs(as_built.mean) / 5)) {
    evidence.finding = LayoutFinding::absent;
  }
  return evidence;
}

Estimate estimate_of(const LayoutEvidence& evidence, double alpha) {
  const double mean = evidence.effect.mean;
  const double half_width = std::min(evidence.effect.half_width(alpha), 50.0);
  return {evidence.layouts, std::expm1(mean),
          Interval{std::expm1(mean - half_width), std::expm1(mean + half_width)}, evidence.sd};
}

}  // namespace

Summary row_ratios(const MeasuredCell& measured, Contrast contrast) {
  const Pairs as_built = deciding_pairs(measured.samples);
  std::vector<Pair> pairs = relinked_pairs(measured.samples);
  if (!layouts_agree(measured, pairs, contrast)) {
    return measured.ratios(as_built, contrast);
  }
  pairs.insert(pairs.end(), as_built.begin(), as_built.end());
  return measured.ratios(pairs, contrast);
}

size_t next_layout(const MeasuredCell& measured) {
  const Run& run = measured.run;
  const CellSamples& samples = measured.samples;
  const Cell& own = measured.cell();
  // The first round can count toward the minimum, so it need not wait for that.
  const size_t as_built = deciding_pairs(samples).size();
  if (own.inspections.empty() || as_built < 2 ||
      as_built + (run.measure.layouts ? 0 : k_layouts_in_block) < run.measure.min_pairs) {
    return 0;
  }
  const size_t taken = relinked_pairs(samples).size();
  const size_t round = round_size(run);
  const size_t rounds = taken / round;
  const bool is_at_a_look =
      taken % round == 0 && (rounds == 0 || look_at(rounds, 1).pairs == rounds);
  const bool has_room = taken < std::min(std::max(run.measure.max_pairs, 2 * k_layouts_in_block),
                                         k_max_relinked_pairs);
  const auto needs_a_round = [&](Contrast contrast) {
    if (!can_relink(own, contrast.arm)) {
      return false;
    }
    const Summary ratios = row_ratios(measured, contrast);
    const bool is_gain =
        (ratios.mean > 0) == (run.metrics[contrast.metric].better == Better::higher);
    const bool is_lost = is_gain && withholds_wins(own.inspections[contrast.arm].output);
    const bool is_decided =
        has_moved(verdict_of(run, table_estimate(measured, ratios, contrast), contrast.metric));
    if (taken == 0) {
      const bool looks_moved =
          std::abs(ratios.mean) > std::max(run.measure.margin, ratios.of_mean().half_width(0.02));
      return run.measure.layouts || ((is_decided || looks_moved) && !is_lost);
    }
    if (!is_decided || is_lost || !has_room) {
      return false;
    }
    const LayoutEvidence evidence = weigh(measured, contrast);
    const bool is_too_wide = run.measure.precision && ratios.count == as_built &&
                             evidence.effect.half_width(0.05) > *run.measure.precision;
    return evidence.finding == LayoutFinding::open ||
           (evidence.finding == LayoutFinding::holds && is_too_wide);
  };
  const bool goes_on = !is_at_a_look || std::ranges::any_of(speed_contrasts(run), needs_a_round);
  return goes_on ? 1 + (run.measure.layouts ? taken % round : taken) : 0;
}

void review_layouts(const MeasuredCell& measured, Row& row, Warnings& warnings) {
  const Run& run = measured.run;
  if (!can_relink(run.cells[row.cell], row.arm) || run.metrics[row.metric].side) {
    return;
  }
  const Contrast contrast{row.arm, row.metric};
  const LayoutEvidence evidence = weigh(measured, contrast);
  const Summary as_built = measured.ratios(deciding_pairs(measured.samples), contrast);
  const bool is_pooled = row.estimate.pairs > as_built.count;
  if (evidence.layouts > 0) {
    row.layouts = evidence.layouts;
    row.as_built = table_estimate(measured, as_built, contrast);
    row.across_layouts = estimate_of(evidence, 0.05);
  }
  if (!has_moved(row.verdict) || (is_pooled && evidence.finding == LayoutFinding::holds &&
                                  row.estimate.delta.value() * evidence.effect.mean > 0)) {
    return;
  }
  const double delta = row.estimate.delta.value();
  const Interval across =
      row.across_layouts ? row.across_layouts->interval.value() : Interval{delta, delta};
  const Interval own = row.estimate.interval.value();
  const bool agrees = across.low <= own.high && own.low <= across.high;
  const bool layouts_matter = !agrees || evidence.sd > 3 * row.estimate.sd + run.measure.margin;
  if (evidence.finding == LayoutFinding::holds && !layouts_matter &&
      delta * evidence.effect.mean > 0) {
    row.estimate.interval = {std::min(own.low, across.low), std::max(own.high, across.high)};
  } else if (evidence.finding == LayoutFinding::holds) {
    // The effect is real, but the layout that was built gives it another size.
    row.estimate = estimate_of(evidence, evidence.alpha);
    row.value = row.baseline.value_or(0) * (1 + row.estimate.delta.value());
    row.verdict = (evidence.effect.mean > 0) == (run.metrics[row.metric].better == Better::higher)
                      ? Verdict::better
                      : Verdict::worse;
  } else if (evidence.finding == LayoutFinding::absent || layouts_matter) {
    withhold(row);
    row.layouts = 1;
    warnings.push_back(
        {"layout-sensitive",
         fmt::format(
             "{} reads {} as built, but {} ({} to {}) with the same code at other addresses ({}). "
             "That is the luck of where the "
             "code landed, so it has no verdict. Set measure.layouts to 1 to judge just this "
             "build.",
             row_name(run, row), format_change(delta),
             format_change(std::expm1(evidence.effect.mean)), format_change(across.low),
             format_change(across.high), count_of(evidence.layouts, "link layout"))});
  } else {
    withhold(row);
    row.layouts = 1;
    warnings.push_back(
        {"layouts-unfinished",
         fmt::format("{} reads {} as built, and {} did not confirm it yet. Raise {}.",
                     row_name(run, row), format_change(delta),
                     count_of(evidence.layouts, "other link layout"),
                     run.measure.layouts && evidence.layouts > 0
                         ? "measure.layouts, or set it to auto"
                         : "measure.budget or measure.max_pairs, and add --resume")});
  }
}

}  // namespace ablab
