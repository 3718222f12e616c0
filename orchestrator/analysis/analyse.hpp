#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Judges the samples, and adds everything else that a report says about them.
Analysis analyse(const Run& run, const Samples& samples);

}  // namespace ablab
