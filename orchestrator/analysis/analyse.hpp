#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Has the samples judged, and adds all else that a report says of them.
Analysis analyse(const Run& run, const Samples& samples);

}  // namespace ablab
