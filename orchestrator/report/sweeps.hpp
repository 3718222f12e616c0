#pragma once

#include "record/result.hpp"

namespace ablab {

/// Rows that differ only in one number, such as ubatch or depth.
struct Sweep {
  /// What they share.
  std::string title;
  std::string axis;
  /// With that number, in its order.
  std::vector<std::pair<double, Row>> points;
};

/// Those with three points or more.
std::vector<Sweep> find_sweeps(const Run& run, const Analysis& analysis);

}  // namespace ablab
