#pragma once

#include "judge/evidence.hpp"

// What pausing the arms does to their ratio. A paused arm loses its caches and the rhythm of its
// threads, which costs as often as it is paused. So pairs alternate between a quick and a slow
// pace, and what the paces disagree on is the bias.

namespace ablab {

/// The log ratios of some pairs.
class PacedRatios {
public:
  void add(const Pair& pair, double ratio);

  /// With as much bias as the paces give evidence of.
  Summary summary() const;
  /// The quick pace's mean less the slow one's. It needs two pairs of each.
  std::optional<MeanEstimate> gap() const;

private:
  std::vector<double> m_all;
  std::vector<double> m_quick;
  std::vector<double> m_slow;
};

PacedRatios paced_ratios(Pairs pairs, Contrast contrast);

/// Lockstep leaves out the time that an arm waits for a CPU. That strikes both alike, unless it is
/// the doing of one. This is the bias that the pairs give evidence of.
double bias_of_waiting(Pairs pairs, Contrast contrast);

/// Why the cell's pauses certainly keep a row from being both right and precise; empty if they
/// do not.
std::string find_distortion(const Evidence& evidence);

}  // namespace ablab
