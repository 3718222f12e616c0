#pragma once

#include "base/text.hpp"

// Finds the times and rates in the output of a program whose format ablab does not know.

namespace ablab {

struct PrintedTiming {
  std::string line;
  std::string number;
  std::string unit;
  /// Regexes that find this figure and similar ones, best first. The first few capture a case name.
  Strings regexes;
  bool is_rate = false;
  /// Whether the figure is a rate, or the time of one repetition among many. Such a figure can get
  /// worse without the launch taking longer.
  bool is_per_run = false;

  bool operator==(const PrintedTiming& other) const { return number == other.number; }
};

std::vector<PrintedTiming> find_timings(const std::string& output);

}  // namespace ablab
