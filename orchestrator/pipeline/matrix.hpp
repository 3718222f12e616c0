#pragma once

#include "record/run.hpp"

namespace ablab {

/// One run from those of a matrix's entries, so that all cells share the rounds and the error
/// rate. An entry without a name stands for no matrix.
Run merge_matrix(const std::vector<std::pair<MatrixEntry, const Run*>>& parts);

}  // namespace ablab
