#pragma once

#include "record/operations.hpp"

namespace ablab {

/// That quantile of the times of each operation's spans; 0 for one that has none.
std::vector<double> quantile_by_operation(const std::vector<Trace::Span>& spans, size_t operations,
                                          double share);

/// The time of each kind of operation in two arms. Where their graphs differ, the nodes between two
/// places at which they agree count as one operation.
std::vector<OperationTime> compare_traces(const Trace& baseline, const Trace& arm,
                                          size_t repetitions);

}  // namespace ablab
