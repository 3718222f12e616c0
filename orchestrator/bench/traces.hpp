#pragma once

#include "record/operations.hpp"

namespace ablab {

/// The time of each kind of operation in two arms. Where their graphs differ, the nodes between two
/// places at which they agree count as one operation.
std::vector<OperationTime> compare_traces(const Trace& baseline, const Trace& arm,
                                          size_t repetitions);

}  // namespace ablab
