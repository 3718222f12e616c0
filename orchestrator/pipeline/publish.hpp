#pragma once

#include "record/result.hpp"
#include "store/result.hpp"

namespace ablab {

/// Reads a stored run. A finished run keeps its stored verdicts, so that later changes to the rules
/// do not alter them. Any other run is judged from its samples.
Result load_result(const ResultFolder& folder);

/// Loads the result, and writes its reports beside its samples.
Result publish(const ResultFolder& folder);

}  // namespace ablab
