#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Everything that a report says, from nothing but what was stored.
Analysis analyse(const Run& run, const Samples& samples);

}  // namespace ablab
