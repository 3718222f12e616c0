#pragma once

#include "judge/evidence.hpp"

// What pausing does to the ratio of interleaved arms. A paused arm loses its caches and the rhythm
// of its threads, which costs as often as it is paused. So probes magnify that cost.

namespace ablab {

/// As much bias in the mean of some log ratios as those of the probes give evidence of.
double bias_of_pausing(const Summary& counted, const Summary& probes);

/// The same for a row. It adds the bias of leaving out the time that an arm waits for a CPU, which
/// strikes both alike unless it is the doing of one.
double bias_of_interleaving(const CellSamples& samples, Contrast contrast);

/// Why that bias certainly keeps a row from being both right and precise; empty if it does not.
std::string find_distortion(const Evidence& evidence);

}  // namespace ablab
