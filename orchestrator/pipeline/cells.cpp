#include "pipeline/cells.hpp"

#include <fmt/format.h>

#include "analysis/predictions.hpp"
#include "pipeline/kinds.hpp"

namespace ablab {
namespace {

/// A tier is skipped only if it is in every entry.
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

std::vector<Cell> cells_of(const MatrixEntryBuilds& entry, const std::optional<Cell>& only) {
  Strings names{""};
  std::ranges::transform(entry.tiers, std::back_inserter(names), &Tier::name);
  for (const CellSpec& spec : only ? std::vector<CellSpec>{} : entry.experiment.bench.cells) {
    if (!contains(names, spec.tier)) {
      throw InputError(fmt::format("bench.cells names the tier '{}'. Choose from:{}.", spec.tier,
                                   join(names, ", ").substr(1)));
    }
  }
  std::vector<Cell> cells;
  Strings reasons;
  for (const Tier& tier : entry.tiers) {
    if (!tier.skipped.empty()) {
      reasons.push_back(fmt::format("  {}: {}", tier.name, tier.skipped));
      continue;
    }
    for (Cell cell : entry.listed_cells.empty()
                         ? benchmark_kind(entry.experiment).cells(entry.experiment)
                         : entry.listed_cells) {
      if (!cell.tier.empty() && cell.tier != tier.name) {
        continue;
      }
      cell.tier = tier.name;
      if (!entry.name.empty()) {
        cell.params[k_matrix_parameter] = entry.name;
      }
      if (!only || same_workload(cell, *only)) {
        cells.push_back(std::move(cell));
      }
    }
  }
  if (cells.empty()) {
    throw Refusal(fmt::format(
        "no tier can run:\n{}\nName other tiers, or remove 'tiers' to use all that can.",
        join(reasons, "\n")));
  }
  return cells;
}

}  // namespace

void list_cells(const std::vector<MatrixEntryBuilds>& entries, PipelineState& state) {
  state.run.tiers.clear();
  state.run.cells.clear();
  for (const MatrixEntryBuilds& entry : entries) {
    add_tiers(state.run.tiers, entry.tiers);
    append(state.run.cells, cells_of(entry, state.options.only));
  }
}

size_t entry_of(const std::vector<MatrixEntryBuilds>& entries, const Cell& cell) {
  return static_cast<size_t>(
      std::ranges::find(entries, matrix_entry_of(cell), &MatrixEntryBuilds::name) -
      entries.begin());
}

std::vector<Metric> with_peak_memory(std::vector<Metric> metrics) {
  metrics.push_back({k_peak_memory, "MiB", Better::lower, true});
  return metrics;
}

}  // namespace ablab
