#include "planner/choice.hpp"

#include <set>

namespace ablab {
namespace {

constexpr size_t k_max_cells_in_first_tier = 3;
/// A short profile cannot resolve a share of the time that is smaller than this.
constexpr double k_share_noise = 0.02;

}  // namespace

std::vector<CellSpec> choose_cells(std::vector<Sighting> sightings) {
  if (sightings.empty()) {
    return {};
  }
  const std::string first_tier = sightings[0].cell.tier;
  const auto weight = [](const Sighting& one) { return one.share + one.shift + k_share_noise; };
  double largest = 0;
  for (const Sighting& one : sightings) {
    largest = one.cell.tier == first_tier ? std::max(largest, weight(one)) : largest;
  }
  // Cases that spend little time in the changed code go last. The others keep their order.
  std::ranges::stable_sort(sightings, std::greater{}, [&](const Sighting& one) {
    return std::pair(one.cell.tier == first_tier, std::min(weight(one), largest / 2));
  });
  std::vector<CellSpec> chosen;
  std::set<std::string> covered;
  // What a case would add: the time share and the number of the functions not yet covered. The
  // number matters because a function that just calls others has a share of zero.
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
