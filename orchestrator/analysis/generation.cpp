#include "analysis/generation.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "judge/estimate.hpp"
#include "judge/evidence.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

constexpr double k_noticeable_drift = 0.05;

std::optional<double> acceptance(Pairs pairs, size_t arm) {
  double drafted = 0;
  double accepted = 0;
  for (const Pair& pair : pairs) {
    drafted += static_cast<double>(pair.launches[arm].drafted);
    accepted += static_cast<double>(pair.launches[arm].accepted);
  }
  return drafted > 0 ? std::optional(accepted / drafted) : std::nullopt;
}

void compare_tokens(Pairs pairs, Row& row) {
  for (const Pair& pair : pairs) {
    const std::vector<int>& expected = pair.launches[0].tokens;
    const std::vector<int>& got = pair.launches[row.arm].tokens;
    row.tokens_compared += expected.empty() || got.empty() ? 0 : 1;
    if (!expected.empty() && !got.empty() && got != expected) {
      const auto place =
          static_cast<size_t>(std::ranges::mismatch(expected, got).in1 - expected.begin());
      row.diverges_at = std::min(row.diverges_at.value_or(SIZE_MAX), place + 1);
      ++row.tokens_diverged;
    }
  }
}

/// Fits a line to the draft acceptance over the pairs, and returns the line's first and last value.
/// Returns nothing unless the slope is significant at 1% and large enough to notice.
std::optional<Interval> drift(Pairs pairs, size_t arm) {
  std::vector<double> shares;
  for (size_t index = 0; index < pairs.size(); ++index) {
    if (const auto share = acceptance(pairs.subspan(index, 1), arm)) {
      shares.push_back(*share);
    }
  }
  const Summary all = summarise(shares);
  if (all.count < 4) {
    return std::nullopt;
  }
  const auto count = static_cast<double>(all.count);
  const double middle = (count - 1) / 2;
  const double spread = count * (count * count - 1) / 12;
  double slope = 0;
  for (size_t index = 0; index < shares.size(); ++index) {
    slope += (static_cast<double>(index) - middle) * shares[index] / spread;
  }
  const double residue = std::max(all.sd * all.sd * (count - 1) - slope * slope * spread, 0.0);
  const double error = std::sqrt(residue / (count - 2) / spread);
  if (std::abs(slope) <= critical_t(count - 2, 0.01) * error ||
      std::abs(slope) * (count - 1) < k_noticeable_drift) {
    return std::nullopt;
  }
  return Interval{all.mean - slope * middle, all.mean + slope * middle};
}

}  // namespace

void review_generation(const Run& run, const Samples& samples, Analysis& analysis) {
  Strings drifting;
  for (Row& row : analysis.rows) {
    Pairs pairs = deciding_pairs(samples[row.cell]);
    row.acceptance = acceptance(pairs, row.arm);
    row.baseline_acceptance = acceptance(pairs, 0);
    compare_tokens(pairs, row);
    if (row.tokens_compared > 0) {
      row.output =
          row.diverges_at
              ? OutputCheck{.state = Output::differs,
                            .remark = fmt::format("from token {} on, which rounding can cause",
                                                  *row.diverges_at)}
              : OutputCheck{Output::identical};
    }
    if (row.metric != 0) {
      continue;
    }
    const std::string cell = cell_name(run, row.cell);
    for (const size_t arm : {size_t{0}, row.arm}) {
      if (const auto line = drift(pairs, arm)) {
        add_unique(drifting, fmt::format("'{}' in {} (from {} to {})", run.arms[arm].name, cell,
                                         format_percent(line->low), format_percent(line->high)));
      }
    }
  }
  if (!drifting.empty()) {
    analysis.warnings.push_back(
        {"acceptance-drifts",
         fmt::format("Draft acceptance has a trend although every server is fresh: {}. Look for "
                     "state that the drafter keeps in a file.",
                     list_some(drifting, 8))});
  }
}

}  // namespace ablab
