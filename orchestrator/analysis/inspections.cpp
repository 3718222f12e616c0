#include "analysis/inspections.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "judge/evidence.hpp"
#include "record/kinds.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

constexpr size_t k_explaining_functions = 8;

/// The mean time of one repetition, for the baseline and for the arm. It comes from the timed
/// pairs, because the single profiled launch is too noisy.
std::pair<double, double> repetition_of(const CellSamples& samples, size_t arm) {
  std::vector<double> baselines;
  std::vector<double> ratios;
  for (const Pair& pair : deciding_pairs(samples)) {
    baselines.push_back(summarise(pair.launches[0].repetitions_s).mean);
    ratios.push_back(summarise(pair.launches[arm].repetitions_s).mean / baselines.back());
  }
  return {geometric_mean(baselines), geometric_mean(baselines) * geometric_mean(ratios)};
}

std::vector<FunctionTime> explain(const Run& run, const ProfileSummary& profile,
                                  const CellSamples& samples, const Row& row) {
  const auto [baseline_s, arm_s] = repetition_of(samples, row.arm);
  // The profile explains launch times, so it is of no use if they disagree with the printed figure.
  // For example, a benchmark that runs for a fixed time takes no longer when its code is slower.
  const double printed = std::log1p(row.estimate.delta.value_or(0)) *
                         (run.metrics[row.metric].better == Better::lower ? 1 : -1);
  const bool is_printed = !deciding_pairs(samples)[0].launches[0].notations.empty();
  if (is_printed && std::log(arm_s / baseline_s) * printed < printed * printed / 2) {
    return {};
  }
  std::vector<FunctionTime> functions;
  for (const FunctionShare& one : profile.functions) {
    FunctionTime& time = functions.emplace_back(
        FunctionTime{one.name, one.changed, one.baseline * baseline_s, one.share * arm_s});
    time.part = arm_s == baseline_s ? 0 : (time.time_s - time.baseline_s) / (arm_s - baseline_s);
  }
  std::ranges::stable_sort(functions, std::greater{},
                           [](const FunctionTime& one) { return std::abs(one.part); });
  functions.resize(std::min(functions.size(), k_explaining_functions));
  return functions;
}

/// If no profile caught the changed code running: an upper bound on that code's share of the time.
std::optional<double> changed_code_not_run(const Run& run) {
  std::optional<double> bound;
  for (const Cell& cell : run.cells) {
    for (size_t arm = 1; arm < run.arms.size(); ++arm) {
      if (cell.same_code(arm)) {
        continue;
      }
      if (cell.inspections.empty() || !cell.inspections[arm].profile.not_run_below) {
        return std::nullopt;
      }
      bound = std::max(bound.value_or(0), *cell.inspections[arm].profile.not_run_below);
    }
  }
  return bound;
}

}  // namespace

Warnings warn_of_code_not_run(const Run& run) {
  Warnings warnings;
  if (const auto bound = changed_code_not_run(run)) {
    Strings names;
    for (const FileChange& change : run.file_changes) {
      for (const FunctionChange& function : change.functions) {
        add_unique(names, function.name.substr(0, 80));
      }
    }
    warnings.push_back(
        {"changed-code-not-run",
         fmt::format(
             "The changed code takes no measurable time (under {}) in any row, so this table does "
             "not test it. Choose a model, test or input that runs {}.",
             format_percent(*bound), names.empty() ? "it" : list_some(names, 3))});
  }
  return warnings;
}

void add_inspection(const Run& run, const CellSamples& samples, Row& row) {
  const Cell& cell = run.cells[row.cell];
  if (cell.inspections.empty()) {
    return;
  }
  const Inspection& inspection = cell.inspections[row.arm];
  row.output = inspection.output;
  // A profile covers the whole process, and so cannot be split among a suite's cases.
  const bool has_own_profile = !is_suite(run) || speed_metric_count(run) == 1;
  if (cell.same_code(row.arm) || inspection.profile.not_run_below) {
    row.changed_share = 0;
  } else if (const auto& changed = inspection.profile.changed; changed && has_own_profile) {
    row.changed_share = std::max(changed->baseline, changed->share);
  }
  if (has_own_profile && !run.metrics[row.metric].side && !deciding_pairs(samples).empty()) {
    row.functions = explain(run, inspection.profile, samples, row);
  }
}

void warn_of_unchanged_functions(const Run& run, const Row& row, Warnings& warnings) {
  const Cell& cell = run.cells[row.cell];
  if (!has_moved(row.verdict()) || row.functions.empty() || !row.changed_share ||
      run.measure.layouts == 1 || !cell.inspections[row.arm].relinked_files.empty() ||
      cell.same_code(row.arm) || cell.identities[row.arm].settings != cell.identities[0].settings) {
    return;
  }
  Strings names;
  double unchanged_part = 0;
  for (const FunctionTime& function : row.functions) {
    if (!function.changed && !function.name.starts_with('[')) {
      unchanged_part += function.part;
      append(names, function.part > 0.1 ? Strings{function.name.substr(0, 80)} : Strings{});
    }
  }
  if (unchanged_part > 0.5) {
    warnings.push_back(
        {"layout-sensitive",
         fmt::format(
             "Most of the difference in {} lies in functions that did not change ({}), and other "
             "link layouts cannot be tried, as {}. It may be the luck of where the code landed.",
             row_name(run, row), list_some(names, 3), cell.inspections[row.arm].layout_remark)});
  }
}

}  // namespace ablab
