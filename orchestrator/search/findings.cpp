#include "search/findings.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace ablab {

double magnitude_of(const std::optional<Summary>& log_ratio) {
  return log_ratio ? std::abs(log_ratio->mean) : 0;
}

// Shares are relative to the sum of all parts. The measured difference between good and bad is not
// used, because it is biased: its measuring stopped as soon as it looked large. Each share's error
// comes from the delta method, with the parts taken as independent.
void add_shares(std::vector<Finding>& findings, std::vector<std::optional<Summary>> parts) {
  std::ranges::transform(findings, std::back_inserter(parts), &Finding::log_ratio);
  double whole = 0;
  double variance = 0;
  size_t fewest_pairs = SIZE_MAX;
  for (const auto& part : parts) {
    if (!part || part->count < 2) {
      return;
    }
    whole += part->mean;
    variance += std::pow(part->of_mean().standard_error, 2);
    fewest_pairs = std::min(fewest_pairs, part->count);
  }
  for (Finding& finding : findings) {
    const double share = finding.log_ratio->mean / whole;
    const double own = std::pow(finding.log_ratio->of_mean().standard_error, 2);
    const double error =
        std::sqrt(std::pow(1 - share, 2) * own + share * share * std::max(variance - own, 0.0));
    if (std::isfinite(share) && share > 0) {
      finding.share = share;
      finding.share_half_width =
          critical_t(static_cast<double>(fewest_pairs - 1), 0.05) * error / std::abs(whole);
    }
  }
}

void mark_undone(std::vector<Finding>& findings) {
  constexpr double k_alike = 1.5;
  for (const Finding& offset : findings) {
    // Never mark the only culprit as undone: something must explain why good and bad differ.
    if (offset.kind != FindingKind::offset ||
        std::ranges::count_if(findings, &Finding::is_proven) < 2) {
      continue;
    }
    Finding* cancelled = nullptr;
    double least_gap = std::log(k_alike);
    for (Finding& finding : findings) {
      const double gap =
          std::abs(std::log(magnitude_of(finding.log_ratio) / magnitude_of(offset.log_ratio)));
      if (finding.is_proven() && finding.to <= offset.from && finding.revert != Answer::differs &&
          gap < least_gap) {
        cancelled = &finding;
        least_gap = gap;
      }
    }
    if (cancelled != nullptr) {
      cancelled->kind = FindingKind::undone;
    }
  }
}

}  // namespace ablab
