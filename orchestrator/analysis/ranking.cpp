#include "analysis/ranking.hpp"

#include <cmath>

#include "analysis/predictions.hpp"
#include "judge/estimate.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_rounds = 6;

std::vector<RankedTier> rank(const Run& run, const Samples& samples,
                             const std::vector<size_t>& cells) {
  const auto first_pairs = [&](size_t cell) {
    std::vector<const Pair*> pairs;
    const CellSamples& own = samples[cell];
    // Use the interleaved pairs too, as a control cell has few whole pairs.
    for (const Pairs kind :
         {Pairs(own.launches), is_interleaved(own) ? Pairs(own.interleaved) : Pairs()}) {
      for (const Pair& pair : kind) {
        pairs.push_back(&pair);
      }
    }
    std::ranges::stable_sort(pairs, {}, &Pair::start_s);
    return pairs;
  };
  size_t rounds = k_max_rounds;
  for (const size_t cell : cells) {
    rounds = std::min(rounds, first_pairs(cell).size());
  }
  if (rounds < 2 || cells.size() < 2) {
    return {};
  }
  const auto speeds = [&](size_t cell) {
    std::vector<double> values;
    const std::vector<const Pair*> pairs = first_pairs(cell);
    for (const Pair* pair : std::span(pairs).first(rounds)) {
      // A time becomes a rate, so that more is always faster.
      const double value = pair->launches[0].values[0];
      values.push_back(run.metrics[0].better == Better::higher ? value : 1 / value);
    }
    return values;
  };
  const std::vector<double> fastest = speeds(
      std::ranges::max(cells, {}, [&](size_t cell) { return geometric_mean(speeds(cell)); }));

  // The fastest tier was picked from these same samples, so split the error rate over all
  // n * (n - 1) / 2 comparisons between tiers.
  const double alpha = Policy::k_alpha * 2 / static_cast<double>(cells.size() * (cells.size() - 1));
  std::vector<RankedTier> tiers;
  for (const size_t cell : cells) {
    const std::vector<double> own = speeds(cell);
    std::vector<double> ratios;
    for (size_t round = 0; round < rounds; ++round) {
      ratios.push_back(std::log(own[round] / fastest[round]));
    }
    tiers.push_back(
        {run.cells[cell].tier, geometric_mean(own), estimate(summarise(ratios), alpha)});
  }
  std::ranges::stable_sort(tiers, std::greater{}, &RankedTier::speed);
  return tiers;
}

}  // namespace

std::vector<Ranking> rank_tiers(const Run& run, const Samples& samples) {
  std::vector<Ranking> rankings;
  for (size_t first = 0; first < run.cells.size(); ++first) {
    if (run.cells[first].tier != run.cells[0].tier) {
      continue;
    }
    std::vector<size_t> cells;
    for (size_t cell = first; cell < run.cells.size(); ++cell) {
      if (same_workload(run.cells[cell], run.cells[first])) {
        cells.push_back(cell);
      }
    }
    if (auto tiers = rank(run, samples, cells); !tiers.empty()) {
      rankings.push_back({first, std::move(tiers)});
    }
  }
  return rankings;
}

}  // namespace ablab
