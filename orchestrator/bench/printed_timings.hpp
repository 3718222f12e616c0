#pragma once

#include "base/text.hpp"

// Finds the times and rates in the output of a program whose format ablab does not know.

namespace ablab {

struct PrintedTiming {
  std::string line;
  std::string number;
  std::string unit;
  /// Regexes that find this figure and similar ones, best first. The best ones also name cases.
  Strings regexes;
  bool is_rate = false;
  /// Whether the figure is a rate or describes one of many repetitions. If so, it need not track
  /// the duration of the launch.
  bool is_per_run = false;

  bool operator==(const PrintedTiming& other) const { return number == other.number; }
};

std::vector<PrintedTiming> find_timings(const std::string& output);

}  // namespace ablab
