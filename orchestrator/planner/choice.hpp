#pragma once

#include <set>

#include "record/experiment.hpp"

namespace ablab {

/// What one short profiled launch of each arm showed.
struct Sighting {
  CellSpec cell;
  /// Of its time, in the changed functions themselves.
  double share = 0;
  /// The changed functions that were on any stack.
  std::set<std::string> functions;
};

/// The few sightings that are worth measuring, the largest first. Those of the first one's tier
/// cover as many changed functions as they can, and some other tiers get their best one.
std::vector<CellSpec> choose_cells(std::vector<Sighting> sightings);

}  // namespace ablab
