#pragma once

#include "pipeline/layouts.hpp"
#include "pipeline/measure.hpp"
#include "profile/profile.hpp"

namespace ablab {

/// Compares each arm's output and profile with the baseline's. Also picks the binaries to relink,
/// to test whether code addresses affect the timing. Returns one Inspection for each arm; the
/// baseline's is blank.
std::vector<Inspection> inspect(const OpenResult& result, size_t cell, Layouts& layouts,
                                ProfileReader& reader, const fs::path& scratch);

}  // namespace ablab
