#pragma once

#include "record/analysis.hpp"

namespace ablab {

/// The index of the last prediction that covers this arm in this cell, in this metric or in any.
std::optional<size_t> prediction_for(const Run& run, size_t cell, size_t arm,
                                     std::optional<size_t> metric = {});

/// Gives each speed row its prediction and outcome.
void score_predictions(const Run& run, std::vector<Row>& rows);

/// Names and whole predictions that match nothing. Needs only the tiers and cells.
Warnings find_idle_predictions(const Run& run);
/// Predictions that sit badly with what code has changed.
Warnings review_predictions(const Run& run);

/// Whether the cells differ in nothing but their tier.
bool same_workload(const Cell& a, const Cell& b);

}  // namespace ablab
