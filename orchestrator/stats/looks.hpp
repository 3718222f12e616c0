#pragma once

#include <cstddef>

namespace ablab {

/// A planned occasion to judge a row that is not yet precise. Looks come at the minimum count and
/// then at 2, 3, 4, 6, 8, 12, 16, 24, 32, 48 ... pairs, as far as those exceed it.
///
/// This is alpha spending. The shares of all looks sum to 1, so by the union bound the intervals of
/// all looks hold at once, wherever the budget or Ctrl-C ends the run. An anytime-valid confidence
/// sequence would pay for looks that never happen, and is wider at 6 to 24 pairs.
struct Look {
  size_t pairs = 0;
  /// This look's part of a row's error rate.
  double share = 0;
};

/// The first look at `pairs` or more.
Look look_at(size_t pairs, size_t min_pairs);

}  // namespace ablab
