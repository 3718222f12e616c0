#pragma once

#include "record/operations.hpp"

namespace ablab {

/// For each operation, the `share` quantile of its spans' times; 0 if it has no spans.
std::vector<double> quantile_by_operation(const std::vector<Trace::Span>& spans, size_t operations,
                                          double share);

/// The time of each kind of operation in two arms. Where the arms' graphs differ, each run of
/// differing nodes is compared as a single operation.
std::vector<OperationTime> compare_traces(const Trace& baseline, const Trace& arm,
                                          size_t repetitions);

}  // namespace ablab
