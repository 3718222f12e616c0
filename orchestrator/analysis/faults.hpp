#pragma once

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Takes a row's verdict away. Its figures stay.
void withhold(Row& row);

/// Counts one cell's failed launches and error messages, and gives no win to the arm that has more.
void review_faults(const Run& run, size_t cell, const CellSamples& samples, std::vector<Row>& rows,
                   Warnings& warnings);

}  // namespace ablab
