#pragma once

#include "record/analysis.hpp"

namespace ablab {

/// Reads a finished run's analysis from its result.json. Verdicts are not recomputed, so a later
/// release cannot change them. Throws if the JSON does not match the run.
Analysis read_analysis(const Run& run, const std::string& result_json);

}  // namespace ablab
