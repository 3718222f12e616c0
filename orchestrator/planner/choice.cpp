#include "planner/choice.hpp"

#include <set>

namespace ablab {
namespace {

constexpr size_t k_max_cells_in_first_tier = 3;
/// A case that runs no new function is measured only with this part of the largest share, and
/// with a share in which an effect could show.
constexpr double k_worthwhile_part = 0.4;
constexpr double k_worthwhile_share = 0.05;

}  // namespace

std::vector<CellSpec> choose_cells(std::vector<Sighting> sightings, bool only_new_functions) {
  if (sightings.empty()) {
    return {};
  }
  const std::string first_tier = sightings[0].cell.tier;
  std::ranges::stable_sort(sightings, std::greater{}, [&](const Sighting& one) {
    return std::pair(one.cell.tier == first_tier, one.share + one.shift);
  });
  std::vector<CellSpec> chosen;
  std::set<std::string> covered;
  // A function that only calls others has no share, and is still worth a cell.
  const auto novelty = [&](const Sighting& one) {
    std::pair<double, size_t> share_and_count;
    for (const auto& [name, share] : one.functions) {
      if (one.cell.tier == first_tier && !covered.contains(name)) {
        share_and_count.first += share;
        ++share_and_count.second;
      }
    }
    return share_and_count;
  };
  auto next = sightings.begin();
  do {
    chosen.push_back(next->cell);
    for (const auto& function : next->functions) {
      covered.insert(function.first);
    }
    next = std::ranges::max_element(sightings, {}, novelty);
  } while (chosen.size() < k_max_cells_in_first_tier && novelty(*next).second > 0);

  for (const Sighting& one : sightings) {
    if (!only_new_functions && one.cell.tier == first_tier &&
        chosen.size() < k_max_cells_in_first_tier &&
        one.share > std::max(k_worthwhile_part * sightings[0].share, k_worthwhile_share)) {
      add_unique(chosen, one.cell);
    }
  }
  Strings tiers{first_tier};
  for (const Sighting& one : sightings) {
    if (!contains(tiers, one.cell.tier)) {
      tiers.push_back(one.cell.tier);
      chosen.push_back(one.cell);
    }
  }
  return chosen;
}

}  // namespace ablab
