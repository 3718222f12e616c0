#pragma once

#include "pipeline/stages.hpp"
#include "record/result.hpp"
#include "store/result.hpp"

// The last stages: open a result, measure, publish.

namespace ablab {

/// A prepared experiment with a result folder that is ready to receive samples.
struct OpenResult {
  PreparedExperiment& prepared;
  ResultFolder folder;
};

/// Prepares `folder` to receive samples, continuing from those of `earlier` if it is given. Throws
/// Refusal if the old and new samples cannot be pooled.
OpenResult open_result(PreparedExperiment& prepared, const PipelineContext& context,
                       const ResultFolder& folder, const std::optional<ResultFolder>& earlier);

/// Called after each pair with the index of that pair's cell. Returns true to stop measuring.
using StopEarly = std::function<bool(const Samples&, size_t cell)>;

/// Inspects cells and measures pairs until the planner or `stop_early` says to stop. Stores each
/// result as it arrives. If an exception ends the measuring, returns that exception; else null.
std::exception_ptr measure(const OpenResult& result, PipelineContext& context,
                           const StopEarly& stop_early = {});

}  // namespace ablab
