#pragma once

#include "record/result.hpp"
#include "store/result.hpp"

namespace ablab {

/// Reads a stored run. Its samples are judged unless it is finished and has its judgements.
Result load_result(const ResultFolder& folder);

/// Loads the result, and writes its reports beside its samples.
Result publish(const ResultFolder& folder);

}  // namespace ablab
