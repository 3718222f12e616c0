#pragma once

#include "record/result.hpp"

namespace ablab {

/// Rows that differ only in one number, such as ubatch or depth.
struct Sweep {
  /// Names what the rows have in common.
  std::string title;
  /// The name of the number that varies.
  std::string axis;
  /// Each row with its value of that number, in rising order.
  std::vector<std::pair<double, Row>> points;
};

/// Finds the sweeps that have three points or more.
std::vector<Sweep> find_sweeps(const Run& run, const Analysis& analysis);

}  // namespace ablab
