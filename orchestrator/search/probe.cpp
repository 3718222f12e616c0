#include "search/probe.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace ablab {
namespace {

/// A step's fixed cost, in units of compiling one file. Half is for configuring and linking, and
/// half is for measuring.
constexpr double k_step_cost = 40;

/// For each commit in the range, how many object files its build must compile. The versions at
/// `from` and `to` are in the compiler cache, so an object counts if it differs from both.
std::vector<double> compilations(const SearchState& state, size_t from, size_t to) {
  std::map<size_t, std::pair<size_t, size_t>> first_and_last;
  for (size_t commit_index = from + 1; commit_index <= to; ++commit_index) {
    for (const size_t object : state.candidates[commit_index].objects) {
      first_and_last.try_emplace(object, commit_index, commit_index).first->second.second =
          commit_index;
    }
  }
  std::vector<double> counts(to + 1);
  for (const auto& [object, touched] : first_and_last) {
    for (size_t commit_index = touched.first; commit_index < touched.second; ++commit_index) {
      ++counts[commit_index];
    }
  }
  return counts;
}

std::optional<size_t> best_split(const SearchState& state, const std::vector<size_t>& suspects,
                                 size_t from, size_t to) {
  const std::vector<double> to_compile = compilations(state, from, to);
  std::optional<size_t> best;
  double best_worth = 0;
  // Skip the last suspect: it compiles to the same code as `to`, so it would tell nothing new.
  for (size_t index = 0; index + 1 < suspects.size(); ++index) {
    const size_t commit_index = suspects[index];
    const double part = static_cast<double>(index + 1) / static_cast<double>(suspects.size());
    const double cost = state.built.contains(commit_index) ? k_step_cost / 2
                                                           : k_step_cost + to_compile[commit_index];
    // Cube the information to favour even splits. A cheap but uneven split usually just postpones
    // the expensive builds.
    const double worth =
        std::pow(bits_in(part), 3) * chance_to_work(state, commit_index, from, to) / cost;
    if (worth > best_worth) {
      best = commit_index;
      best_worth = worth;
    }
  }
  return best;
}

}  // namespace

double chance_to_work(const SearchState& state, size_t commit_index, size_t from, size_t to) {
  double chance = state.can_test(commit_index) ? 1 : 0;
  for (const size_t broken : state.skipped) {
    if (broken > from && broken < to) {
      const auto distance =
          static_cast<double>(std::max(broken, commit_index) - std::min(broken, commit_index));
      chance = std::min(chance, distance / (distance + static_cast<double>(to - from) / 4));
    }
  }
  return chance;
}

double bits_in(double chance) {
  return chance <= 0 || chance >= 1
             ? 0
             : -chance * std::log2(chance) - (1 - chance) * std::log2(1 - chance);
}

std::vector<size_t> suspects_between(const SearchState& state, size_t from, size_t to) {
  std::map<int, std::vector<size_t>> by_suspicion;
  for (size_t commit_index = from + 1; commit_index <= to; ++commit_index) {
    const Candidate& candidate = state.candidates[commit_index];
    by_suspicion[(candidate.compiled ? 2 : 0) + (candidate.wanted ? 1 : 0)].push_back(commit_index);
  }
  return by_suspicion.rbegin()->second;
}

std::optional<size_t> choose_probe(const SearchState& state, size_t from, size_t to) {
  const std::vector<size_t> suspects = suspects_between(state, from, to);
  if (const auto split = best_split(state, suspects, from, to)) {
    return split;
  }
  // No suspect can split the range. Test the commits around the suspects, to rule those out.
  std::vector<size_t> last_resorts{suspects.front() - 1, suspects.back()};
  for (size_t commit_index = from + 1; commit_index < to; ++commit_index) {
    if (state.candidates[commit_index].compiled || commit_index > suspects.back()) {
      last_resorts.push_back(commit_index);
    }
  }
  const auto open = std::ranges::find_if(last_resorts, [&](size_t commit_index) {
    return commit_index > from && commit_index < to && state.can_test(commit_index);
  });
  return open == last_resorts.end() ? std::nullopt : std::optional(*open);
}

}  // namespace ablab
