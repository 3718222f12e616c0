#pragma once

#include "pipeline/layouts.hpp"
#include "pipeline/measure.hpp"
#include "profile/profile.hpp"

namespace ablab {

/// Checks a cell's output, profiles its arms, and finds what can be linked again. The result is by
/// arm.
std::vector<Inspection> inspect(const OpenResult& result, size_t cell, Layouts& layouts,
                                ProfileReader& reader, const fs::path& scratch);

}  // namespace ablab
