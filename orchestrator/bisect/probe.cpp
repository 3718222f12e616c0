#include "bisect/probe.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace ablab {
namespace {

/// Configuring, linking and measuring, counted in compilations. Measuring alone takes half.
constexpr double k_step_cost = 40;

/// For each place of the span, the objects that neither end's build has left in the compiler
/// cache: those that commits on both of its sides touch.
std::vector<double> compilations(const Terrain& terrain, size_t from, size_t to) {
  std::map<size_t, std::pair<size_t, size_t>> first_and_last;
  for (size_t place = from + 1; place <= to; ++place) {
    for (const size_t object : terrain.candidates[place].objects) {
      first_and_last.try_emplace(object, place, place).first->second.second = place;
    }
  }
  std::vector<double> counts(to + 1);
  for (const auto& [object, touched] : first_and_last) {
    for (size_t place = touched.first; place < touched.second; ++place) {
      ++counts[place];
    }
  }
  return counts;
}

/// Broken commits come in stretches, so the next try keeps its distance from them.
double chance_to_work(const Terrain& terrain, size_t place, size_t from, size_t to) {
  double chance = 1;
  for (const size_t broken : terrain.skipped) {
    if (broken > from && broken < to) {
      const auto distance = static_cast<double>(std::max(broken, place) - std::min(broken, place));
      chance = std::min(chance, distance / (distance + static_cast<double>(to - from) / 4));
    }
  }
  return chance;
}

std::optional<size_t> best_split(const Terrain& terrain, const std::vector<size_t>& suspects,
                                 size_t from, size_t to) {
  const std::vector<double> to_compile = compilations(terrain, from, to);
  std::optional<size_t> best;
  double best_worth = 0;
  // A build of the last suspect would be the span's end again.
  for (size_t index = 0; index + 1 < suspects.size(); ++index) {
    const size_t place = suspects[index];
    const double part = static_cast<double>(index + 1) / static_cast<double>(suspects.size());
    const double bits = -part * std::log2(part) - (1 - part) * std::log2(1 - part);
    const double cost =
        terrain.built.contains(place) ? k_step_cost / 2 : k_step_cost + to_compile[place];
    // Cubed, as a cheap lopsided split mostly leaves the dear commits for the next step.
    const double worth = std::pow(bits, 3) * chance_to_work(terrain, place, from, to) / cost;
    if (worth > best_worth) {
      best = place;
      best_worth = worth;
    }
  }
  return best;
}

}  // namespace

std::vector<size_t> suspects_between(const Terrain& terrain, size_t from, size_t to) {
  std::map<int, std::vector<size_t>> by_suspicion;
  for (size_t place = from + 1; place <= to; ++place) {
    const Candidate& candidate = terrain.candidates[place];
    by_suspicion[(candidate.compiled ? 2 : 0) + (candidate.wanted ? 1 : 0)].push_back(place);
  }
  return by_suspicion.rbegin()->second;
}

std::optional<size_t> choose_probe(const Terrain& terrain, size_t from, size_t to) {
  const std::vector<size_t> suspects = suspects_between(terrain, from, to);
  if (const auto split = best_split(terrain, suspects, from, to)) {
    return split;
  }
  // Closing in on the suspects proves that the commits around them were rightly passed over.
  std::vector<size_t> last_resorts{suspects.front() - 1, suspects.back()};
  for (size_t place = from + 1; place < to; ++place) {
    if (terrain.candidates[place].compiled || place > suspects.back()) {
      last_resorts.push_back(place);
    }
  }
  const auto open = std::ranges::find_if(last_resorts, [&](size_t place) {
    return place > from && place < to && !terrain.skipped.contains(place);
  });
  return open == last_resorts.end() ? std::nullopt : std::optional(*open);
}

}  // namespace ablab
