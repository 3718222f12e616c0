#pragma once

#include "pipeline/stages.hpp"
#include "record/result.hpp"
#include "store/result.hpp"

// The last stages: open a result, measure, publish.

namespace ablab {

/// A prepared experiment whose run and inputs are stored, so that samples can follow.
struct OpenResult {
  PreparedExperiment& prepared;
  ResultFolder folder;
};

/// Readies `folder` for samples, after those of `earlier` if there is one. Throws Refusal if they
/// cannot be pooled.
OpenResult open_result(PreparedExperiment& prepared, const PipelineContext& context,
                       const ResultFolder& folder, const std::optional<ResultFolder>& earlier);

/// Is asked after each pair, with the cell that got it.
using StopEarly = std::function<bool(const Samples&, size_t cell)>;

/// Inspects cells and takes pairs until the planner or `stop_early` ends it, storing each.
/// Returns what else ended it.
std::exception_ptr measure(const OpenResult& result, PipelineContext& context,
                           const StopEarly& stop_early = {});

}  // namespace ablab
