#include "judge/pausing.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "judge/estimate.hpp"

namespace ablab {
namespace {

/// The smallest absolute value in the gap's confidence interval.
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

/// The mean of the probes (pairs with extra pauses) minus the mean of the normal pairs. The two
/// groups pool their variance, because probes are too few to estimate their own.
std::optional<MeanEstimate> gap_to_probes(const Summary& counted, const Summary& probes) {
  if (counted.count < Policy::k_pairs_for_interval || probes.count == 0) {
    return std::nullopt;
  }
  const auto first = static_cast<double>(counted.count);
  const auto second = static_cast<double>(probes.count);
  const double freedom = first + second - 2;
  const double variance =
      ((first - 1) * counted.sd * counted.sd + (second - 1) * probes.sd * probes.sd) / freedom;
  return MeanEstimate{probes.mean - counted.mean, std::sqrt(variance * (1 / first + 1 / second)),
                      freedom};
}

}  // namespace

double bias_of_pausing(const Summary& counted, const Summary& probes) {
  return Policy::k_bias_in_gap * least_size(gap_to_probes(counted, probes), Policy::k_bias_alpha);
}

double bias_of_interleaving(const CellSamples& samples, Contrast contrast) {
  return bias_of_pausing(log_ratios(samples.interleaved, contrast),
                         log_ratios(samples.probes, contrast)) +
         least_size(gap_in_waiting(samples.interleaved, contrast), Policy::k_hint_alpha);
}

std::string find_distortion(const Evidence& evidence) {
  const Run& run = evidence.run;
  const Pairs pairs = evidence.samples.interleaved;
  for (const Contrast contrast : speed_contrasts(run)) {
    if (evidence.cell().is_control(contrast.arm)) {
      continue;
    }
    const Summary counted = log_ratios(pairs, contrast);
    const Summary probes = log_ratios(evidence.samples.probes, contrast);
    const double precision =
        run.measure.precision.value_or(default_precision(run.measure, std::expm1(counted.mean)));
    const auto is_too_wide = [&](const std::optional<MeanEstimate>& gap, double part = 1) {
      return gap && least_size(gap, Policy::k_proof_alpha) > 0 &&
             part * std::abs(gap->mean) > precision / 2;
    };
    // One stall of the machine can spoil a probe, so several probes must show the same difference.
    if (is_too_wide(gap_to_probes(counted, probes), Policy::k_bias_in_gap) &&
        probes.count >= Policy::k_pairs_for_interval &&
        std::abs(probes.mean - counted.mean) > probes.of_mean().half_width(Policy::k_hint_alpha)) {
      return fmt::format("{} became {} when the sides were paused more often",
                         format_change(std::expm1(counted.mean)),
                         format_change(std::expm1(probes.mean)));
    }
    if (is_too_wide(gap_in_waiting(pairs, contrast))) {
      return fmt::format("'{}' and '{}' wait for a CPU for different shares of their time",
                         run.arms[0].name, run.arms[contrast.arm].name);
    }
  }
  return {};
}

}  // namespace ablab
