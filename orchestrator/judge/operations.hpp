#pragma once

#include "judge/doubt.hpp"
#include "judge/evidence.hpp"

namespace ablab {

struct OperationCheck {
  /// `change.judgement` is not set yet.
  OperationChange change;
  /// The verdict from the interval alone, before doubts are applied.
  Verdict proposed = Verdict::undecided;
  Doubts doubts;
};

/// The fraction by which the operation changes its row's time, in either direction.
double cost_to_row(const OperationChange& change);

/// One check for each kind of operation that was timed in the cell, the longest first.
std::vector<OperationCheck> check_operations(const Evidence& evidence, size_t arm);

}  // namespace ablab
