#pragma once

#include "judge/evidence.hpp"

// Measures how pausing biases the ratio of interleaved arms. At each pause an arm loses its caches
// and its threads fall out of step. A probe is a pair with many more pauses, so it magnifies that
// cost. Probes miss a cost that does not grow with the number of pauses, and a bias of about half
// the margin is too small for them to show reliably.

namespace ablab {

/// The bias in the mean of the `counted` log ratios, estimated from their gap to the probes.
double bias_of_pausing(const Summary& counted, const Summary& probes);

/// A row's bias from pausing, plus the bias from leaving out the time spent waiting for a CPU. Such
/// waits affect both arms alike, unless one arm causes its own.
double bias_of_interleaving(const CellSamples& samples, Contrast contrast);

/// Describes a bias that is certain and too large for the wanted precision; empty if there is none.
std::string find_distortion(const Evidence& evidence);

}  // namespace ablab
