#include "planner/choice.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_cells_in_first_tier = 3;
constexpr size_t k_max_other_tiers = 2;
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
  for (const bool wants_new_functions : {true, false}) {
    for (const Sighting& one : sightings) {
      const bool is_worthwhile =
          wants_new_functions
              ? chosen.empty() || !std::ranges::includes(covered, one.functions)
              : !only_new_functions && one.share > std::max(k_worthwhile_part * sightings[0].share,
                                                            k_worthwhile_share);
      if (one.cell.tier == first_tier && is_worthwhile &&
          chosen.size() < k_max_cells_in_first_tier) {
        add_unique(chosen, one.cell);
        covered.insert(one.functions.begin(), one.functions.end());
      }
    }
  }
  Strings tiers{first_tier};
  for (const Sighting& one : sightings) {
    if (!contains(tiers, one.cell.tier) && tiers.size() <= k_max_other_tiers) {
      tiers.push_back(one.cell.tier);
      chosen.push_back(one.cell);
    }
  }
  return chosen;
}

}  // namespace ablab
