#pragma once

#include "judge/evidence.hpp"

// Measures the bias from pausing interleaved arms. A pause empties an arm's caches and puts its
// threads out of step. A probe is a pair with many more pauses, which makes that cost visible.
//
// Probes cannot see a cost that stays the same however many pauses there are. They may also miss a
// small bias, of about half of measure.margin.

namespace ablab {

/// Estimates how far pausing has moved the mean of `counted`, by comparing it with `probes`.
double bias_of_pausing(const Summary& counted, const Summary& probes);

/// A row's bias from pausing, plus any bias from waiting for a CPU. Waits are left out of the
/// times, which is unfair if one arm causes more waits than the other.
double bias_of_interleaving(const CellSamples& samples, Contrast contrast);

/// Describes a proven bias from interleaving that is too large for the wanted precision. Returns an
/// empty string if there is no such bias.
std::string find_distortion(const Evidence& evidence);

}  // namespace ablab
