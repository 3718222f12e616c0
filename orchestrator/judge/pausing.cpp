#include "judge/pausing.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "judge/estimate.hpp"

namespace ablab {
namespace {

/// The least size that the gap's interval allows.
double least_size(const std::optional<MeanEstimate>& gap, double alpha) {
  return gap ? std::max(std::abs(gap->mean) - gap->half_width(alpha), 0.0) : 0;
}

std::optional<MeanEstimate> gap_in_waiting(Pairs pairs, Contrast contrast) {
  std::vector<double> gaps;
  for (const Pair& pair : pairs) {
    const auto waiting = [&](size_t arm) {
      const Launch& launch = pair.launches[arm];
      return std::log1p(launch.stolen_s / sum(launch.repetitions_s));
    };
    if (pair.kind == PairKind::lockstep) {
      gaps.push_back(waiting(contrast.arm) - waiting(contrast.baseline));
    }
  }
  return gaps.size() < 2 ? std::nullopt : std::optional(summarise(gaps).of_mean());
}

}  // namespace

void PacedRatios::add(const Pair& pair, double ratio) {
  m_all.push_back(ratio);
  // The luck of a layout would pass for that of its pace.
  if (pair.pace != Pace::none && pair.layout == 0) {
    (pair.pace == Pace::quick ? m_quick : m_slow).push_back(ratio);
  }
}

Summary PacedRatios::summary() const {
  Summary all = summarise(m_all);
  all.bias = least_size(gap(), Policy::k_bias_alpha);
  return all;
}

std::optional<MeanEstimate> PacedRatios::gap() const {
  if (std::min(m_quick.size(), m_slow.size()) < 2) {
    return std::nullopt;
  }
  return difference(summarise(m_quick).of_mean(), summarise(m_slow).of_mean());
}

PacedRatios paced_ratios(Pairs pairs, Contrast contrast) {
  PacedRatios ratios;
  for (const Pair& pair : pairs) {
    if (has_reading(pair, contrast)) {
      ratios.add(pair, std::log(pair.launches[contrast.arm].values[contrast.metric] /
                                pair.launches[contrast.baseline].values[contrast.metric]));
    }
  }
  return ratios;
}

double bias_of_waiting(Pairs pairs, Contrast contrast) {
  return least_size(gap_in_waiting(pairs, contrast), Policy::k_hint_alpha);
}

std::string find_distortion(const Evidence& evidence) {
  const Run& run = evidence.run;
  const Pairs pairs = evidence.samples.interleaved;
  for (const Contrast contrast : speed_contrasts(run)) {
    if (evidence.cell().is_control(contrast.arm)) {
      continue;
    }
    const PacedRatios ratios = paced_ratios(pairs, contrast);
    const double precision = run.measure.precision.value_or(
        default_precision(run.measure, std::expm1(ratios.summary().mean)));
    const auto is_too_wide = [&](const std::optional<MeanEstimate>& gap) {
      return least_size(gap, Policy::k_proof_alpha) > 0 && std::abs(gap->mean) > precision / 2;
    };
    if (const auto gap = ratios.gap(); gap && is_too_wide(gap)) {
      return fmt::format("the change reads {} differently when the sides are paused more often",
                         format_percent(std::abs(gap->mean)));
    }
    if (is_too_wide(gap_in_waiting(pairs, contrast))) {
      return fmt::format("'{}' and '{}' wait for a CPU for different shares of their time",
                         run.arms[0].name, run.arms[contrast.arm].name);
    }
  }
  return {};
}

}  // namespace ablab
