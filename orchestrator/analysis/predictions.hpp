#pragma once

#include "record/analysis.hpp"

namespace ablab {

/// The index of the last prediction for this cell and arm. If `metric` is given, it must match too.
std::optional<size_t> prediction_for(const Run& run, size_t cell, size_t arm,
                                     std::optional<size_t> metric = {});

/// Gives each speed row its prediction and outcome.
void score_predictions(const Run& run, std::vector<Row>& rows);

/// Warns of predictions that match no row, or name an unknown tier or feature. Needs no samples.
Warnings find_idle_predictions(const Run& run);
/// Warns of effects that are predicted where both arms are the same binary.
Warnings review_predictions(const Run& run);

/// Whether the cells differ in nothing but their tier.
bool same_workload(const Cell& a, const Cell& b);

}  // namespace ablab
