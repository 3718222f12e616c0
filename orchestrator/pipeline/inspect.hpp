#pragma once

#include "pipeline/layouts.hpp"
#include "pipeline/measure.hpp"
#include "profile/profile.hpp"

namespace ablab {

/// Checks a cell's output, profiles its arms, and finds the files that can be relinked in other
/// layouts. Returns one Inspection for each arm; the baseline's is blank.
std::vector<Inspection> inspect(const OpenResult& result, size_t cell, Layouts& layouts,
                                ProfileReader& reader, const fs::path& scratch);

}  // namespace ablab
