#include "judge/operations.hpp"

#include <cmath>
#include <map>

#include "judge/estimate.hpp"
#include "judge/pausing.hpp"
#include "stats/looks.hpp"

namespace ablab {
namespace {

struct OperationSamples {
  /// Log ratios.
  std::vector<double> as_built;
  std::vector<double> probes;
  std::vector<double> relinked;
  double baseline_s = 0;
};

std::map<Operation, OperationSamples> gather_operations(const CellSamples& samples, size_t arm) {
  std::map<Operation, OperationSamples> all;
  for (const Pair& pair : samples.interleaved) {
    for (const OperationTime& time : pair.launches[arm].operations) {
      OperationSamples& own = all[time.operation];
      own.as_built.push_back(std::log(time.time_s / time.baseline_s));
      own.baseline_s += time.baseline_s;
    }
  }
  for (const auto& [pairs, ratios] : {std::pair(&samples.relinked, &OperationSamples::relinked),
                                      std::pair(&samples.probes, &OperationSamples::probes)}) {
    for (const Pair& pair : *pairs) {
      for (const OperationTime& time : pair.launches[arm].operations) {
        if (const auto own = all.find(time.operation); own != all.end()) {
          (own->second.*ratios).push_back(std::log(time.time_s / time.baseline_s));
        }
      }
    }
  }
  return all;
}

/// Checks that relinked binaries show at least half of the operation's effect, because a short
/// loop's speed depends on its address. Asks for more link layouts while the answer is uncertain.
Doubts check_operation_layouts(const Evidence& evidence, size_t arm, const Estimate& own,
                               const std::vector<double>& relinked) {
  const Cell& cell = evidence.cell();
  if (cell.awaits_inspection && !cell.same_code(arm)) {
    return {{"not-inspected", Forbids::any, "", Remedy::inspection}};
  }
  if (cell.inspections.empty() || cell.inspections[arm].relinked_files.empty()) {
    return {};
  }
  const double effect = std::log1p(own.delta.value());
  const MeanEstimate across = summarise(relinked).of_mean();
  const bool has_block = relinked.size() >= Policy::k_layouts_in_block;
  const double part = across.mean / effect;
  const double slack = has_block ? across.half_width(Policy::k_alpha) / std::abs(effect) : HUGE_VAL;
  const bool is_beyond_luck = least_effect(own) >= Policy::k_huge_effect && relinked.empty();
  if (is_beyond_luck || part > std::max(slack, 0.5)) {
    return {};
  }
  const bool is_open = part + slack > 0.5 && relinked.size() < Policy::k_layouts_for_operation;
  return {{is_open ? "layouts-unfinished" : "layout-sensitive", Forbids::any, "",
           is_open ? Remedy::layouts : Remedy::none}};
}

}  // namespace

double cost_to_row(const OperationChange& change) {
  return change.share * std::abs(change.estimate.delta.value());
}

std::vector<OperationCheck> check_operations(const Evidence& evidence, size_t arm) {
  if (!is_interleaved(evidence.samples)) {
    return {};
  }
  const std::map<Operation, OperationSamples> all = gather_operations(evidence.samples, arm);
  double total_s = 0;
  for (const auto& one : all) {
    total_s += one.second.baseline_s;
  }
  const MeasureSpec& measure = evidence.run.measure;
  const double alpha =
      evidence.table.operations_alpha(evidence.index, arm) / static_cast<double>(all.size());
  const double margin = Policy::k_margins_for_operation * measure.margin;
  std::vector<OperationCheck> checks;
  for (const auto& [operation, samples] : all) {
    Summary ratios = summarise(samples.as_built);
    ratios.bias = bias_of_pausing(ratios, summarise(samples.probes));
    const Estimate own = estimate(ratios, alpha * look_at(ratios.count, measure.min_pairs).share);
    OperationCheck check{
        .change = {.operation = operation,
                   .share = samples.baseline_s / total_s,
                   .baseline_s = samples.baseline_s / static_cast<double>(ratios.count),
                   .estimate = own},
        .proposed = verdict_of(own, margin, Better::lower)};
    // An operation that is too small to move its row is not worth more measuring time.
    const bool matters = cost_to_row(check.change) >= Policy::k_least_cost;
    if (ratios.count < measure.min_pairs) {
      // Relinked pairs count for a row but not for its operations, so those may still lack pairs.
      const bool are_few =
          evidence.samples.interleaved.size() < std::min(measure.min_pairs, measure.max_pairs);
      check.doubts.push_back(
          {"too-few-pairs", Forbids::any, "", are_few ? Remedy::pairs : Remedy::none});
    } else if (has_moved(check.proposed)) {
      check.doubts = check_operation_layouts(evidence, arm, own, samples.relinked);
    } else if (check.proposed == Verdict::undecided && std::abs(ratios.mean) > margin &&
               looks_moved(measure, ratios) && ratios.count < measure.max_pairs &&
               spent_on(evidence.samples) < Policy::k_time_for_operations_s) {
      check.doubts.push_back({.remedy = Remedy::pairs});
    }
    for (Doubt& doubt : check.doubts) {
      doubt.remedy = matters || ratios.count < measure.min_pairs ? doubt.remedy : Remedy::none;
    }
    checks.push_back(std::move(check));
  }
  std::ranges::stable_sort(checks, std::greater{},
                           [](const OperationCheck& one) { return one.change.share; });
  return checks;
}

}  // namespace ablab
