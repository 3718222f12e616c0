#include "pipeline/cells.hpp"

#include <fmt/format.h>

#include "analysis/predictions.hpp"

namespace ablab {
namespace {

/// Merges `tiers` into `all`. A tier stays skipped only if every matrix entry skips it.
void add_tiers(std::vector<Tier>& all, const std::vector<Tier>& tiers) {
  for (const Tier& tier : tiers) {
    const auto known = std::ranges::find(all, tier.name, &Tier::name);
    if (known == all.end()) {
      all.push_back(tier);
    } else if (tier.skipped.empty()) {
      *known = tier;
    }
  }
}

void check_named_tiers(const std::vector<CellSpec>& cells, const std::vector<Tier>& tiers) {
  Strings names;
  std::ranges::transform(tiers, std::back_inserter(names), &Tier::name);
  for (const CellSpec& cell : cells) {
    if (!cell.tier.empty() && !contains(names, cell.tier)) {
      throw InputError(fmt::format("bench.cells names the CPU backend '{}'. Choose from: {}.",
                                   cell.tier, join(names, ", ")));
    }
  }
}

}  // namespace

void add_cells(RunScope& scope, const MatrixEntryBuilds& entry, const std::vector<Cell>& cells,
               const PinnedExperiment& pinned) {
  const std::optional<Cell>& only = pinned.options.only;
  if (!only) {
    check_named_tiers(pinned.experiment.bench.cells, entry.tiers);
  }
  add_tiers(scope.tiers, entry.tiers);
  const size_t before = scope.cells.size();
  Strings reasons;
  for (const Tier& tier : entry.tiers) {
    if (!tier.skipped.empty()) {
      reasons.push_back(fmt::format("  {}: {}", tier.name, tier.skipped));
      continue;
    }
    for (Cell cell : cells) {
      cell.tier = cell.tier.empty() ? tier.name : cell.tier;
      if (!entry.name.empty()) {
        cell.params[k_matrix_parameter] = entry.name;
      }
      if (cell.tier == tier.name && (!only || same_workload(cell, *only))) {
        scope.cells.push_back(std::move(cell));
      }
    }
  }
  if (scope.cells.size() == before) {
    throw Refusal(
        fmt::format("no CPU backend can run:\n{}\nName other CPU backends, or remove 'tiers' to "
                    "use all that can.",
                    join(reasons, "\n")));
  }
}

std::vector<Metric> with_peak_memory(std::vector<Metric> metrics) {
  metrics.push_back({k_peak_memory, "MiB", Better::lower, true});
  return metrics;
}

}  // namespace ablab
