#pragma once

#include <map>

#include "record/samples.hpp"

namespace ablab {

/// Measures what the machine does besides ablab and its children.
class LoadMeter {
public:
  LoadMeter();

  /// The load since the last call.
  Load take();

private:
  struct Totals {
    double wall_s = 0;
    double busy_s = 0;
    double steal_s = 0;
    double own_s = 0;
  };

  static Totals read_totals();
  std::string busiest_since_last_asked();

  Totals m_totals;
  std::map<std::string, double> m_process_ticks;
};

}  // namespace ablab
