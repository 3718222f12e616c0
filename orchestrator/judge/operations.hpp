#pragma once

#include "judge/doubt.hpp"
#include "judge/evidence.hpp"

namespace ablab {

struct OperationCheck {
  /// Without its judgement.
  OperationChange change;
  /// That of its interval.
  Verdict proposed = Verdict::undecided;
  Doubts doubts;
};

/// How far it moves its row, in either direction.
double cost_to_row(const OperationChange& change);

/// Each kind of operation that the cell's pairs in lockstep timed, the longest first.
std::vector<OperationCheck> check_operations(const Evidence& evidence, size_t arm);

}  // namespace ablab
