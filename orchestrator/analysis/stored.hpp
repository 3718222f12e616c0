#pragma once

#include "record/analysis.hpp"

namespace ablab {

/// Reads a finished run's analysis from the text of its result.json. Nothing is judged again, so no
/// later release can change a verdict that may have been quoted. Throws if the text does not fit
/// the run.
Analysis read_analysis(const Run& run, const std::string& result_json);

}  // namespace ablab
