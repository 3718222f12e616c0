#pragma once

#include "judge/evidence.hpp"

// Measures the bias from pausing interleaved arms. A pause costs an arm its caches and puts its
// threads out of step. A probe is a pair with many more pauses, which magnifies that cost.
//
// Probes miss a cost that does not grow with the number of pauses. They may also miss a small bias,
// of about half the margin.

namespace ablab {

/// The bias in the mean of the `counted` log ratios, estimated from their gap to the probes.
double bias_of_pausing(const Summary& counted, const Summary& probes);

/// A row's bias from pausing, plus any bias from waiting for a CPU. Waits are left out of the
/// times, which is unfair if one arm causes more waits than the other.
double bias_of_interleaving(const CellSamples& samples, Contrast contrast);

/// Describes a bias that is certain and too large for the wanted precision; empty if there is none.
std::string find_distortion(const Evidence& evidence);

}  // namespace ablab
