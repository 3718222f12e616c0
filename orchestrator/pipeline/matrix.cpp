#include "pipeline/matrix.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace ablab {
namespace {

template <typename Item>
void append_marked(std::vector<Item>& all, std::vector<Item> items, std::string Item::*field,
                   const std::string& entry) {
  for (Item& item : items) {
    item.*field += fmt::format(" ({})", entry);
  }
  append(all, items);
}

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

}  // namespace

Run merge_matrix(const std::vector<std::pair<MatrixEntry, const Run*>>& parts) {
  Run run = *parts[0].second;
  if (parts[0].first.name.empty()) {
    return run;
  }
  run.cells.clear();
  run.file_changes.clear();
  run.build_differences.clear();
  run.stage_times.clear();
  run.checks.clear();
  run.warnings.clear();
  std::vector<Strings> compilers(run.arms.size());
  for (const auto& [entry, part] : parts) {
    if (!std::ranges::equal(part->metrics, run.metrics, {}, &Metric::name, &Metric::name)) {
      throw Refusal(
          fmt::format("under '{}' the program reports other metrics than under '{}'. "
                      "Filter them to a common set.",
                      entry.name, parts[0].first.name));
    }
    run.matrix.push_back(entry);
    add_tiers(run.tiers, part->tiers);
    append(run.cells, part->cells);
    append_marked(run.file_changes, part->file_changes, &FileChange::file, entry.name);
    append_marked(run.build_differences, part->build_differences, &BuildDifference::subject,
                  entry.name);
    append_marked(run.stage_times, part->stage_times, &StageTime::stage, entry.name);
    append_marked(run.checks, part->checks, &CheckRecord::name, entry.name);
    for (const Warning& warning : part->warnings) {
      add_unique(run.warnings, warning);
    }
    for (size_t arm = 0; arm < run.arms.size(); ++arm) {
      add_unique(compilers[arm], part->arms[arm].compiler);
      run.arms[arm].compiler = join(compilers[arm], " and ");
      std::erase_if(run.arms[arm].cmake, [&own = part->arms[arm].cmake](const auto& option) {
        return !own.contains(option.first) || own.at(option.first) != option.second;
      });
    }
  }
  return run;
}

}  // namespace ablab
