#pragma once

#include "record/operations.hpp"

namespace ablab {

/// For each operation, the `share` quantile of its spans' times; 0 if it has no spans.
std::vector<double> quantile_by_operation(const std::vector<Trace::Span>& spans, size_t operations,
                                          double share);

/// The time of each kind of operation in two arms. Where their graphs differ, the nodes between two
/// nodes that both arms have count as one operation.
std::vector<OperationTime> compare_traces(const Trace& baseline, const Trace& arm,
                                          size_t repetitions);

}  // namespace ablab
