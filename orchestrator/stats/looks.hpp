#pragma once

#include <cstddef>

namespace ablab {

/// A pair count at which a row may be judged early. The first look is at min_pairs. Later looks are
/// at the larger counts in the series 2, 3, 4, 6, 8, 12, 16, 24, 32, 48 ...
///
/// Each look gets a share of the error rate, and the shares sum to 1 (alpha spending). So the
/// interval is valid wherever the run stops, even on Ctrl-C. A confidence sequence would be valid
/// too, but is wider at 6 to 24 pairs.
struct Look {
  size_t pairs = 0;
  /// This look's part of a row's error rate.
  double share = 0;
};

/// The first look at `pairs` or more.
Look look_at(size_t pairs, size_t min_pairs);

}  // namespace ablab
