#pragma once

#include "base/text.hpp"

// Finds the times and rates in the output of a program whose format ablab does not know.

namespace ablab {

struct PrintedTiming {
  std::string line;
  std::string number;
  std::string unit;
  /// Regexes that find this figure and those like it. The first ones name cases, and are the best.
  Strings regexes;
  bool is_rate = false;
  /// Whether it is for one of many repetitions, and so need not follow the time of the launch.
  bool is_per_run = false;

  bool operator==(const PrintedTiming& other) const { return number == other.number; }
};

std::vector<PrintedTiming> find_timings(const std::string& output);

}  // namespace ablab
