#pragma once

#include <map>

#include "record/experiment.hpp"

namespace ablab {

/// What one short profiled launch of each arm showed.
struct Sighting {
  CellSpec cell;
  /// Of its time, in the changed functions themselves.
  double share = 0;
  /// The changed functions that were on any stack, each with its own share.
  std::map<std::string, double> functions;
  /// How far the arms' shares differ. A function may run in many cases, and its edit in just one.
  double shift = 0;
};

/// The few sightings that are worth a sweep, the best first. Those of the first one's tier
/// cover the changed functions, the hottest first, and each other tier gets its best one.
std::vector<CellSpec> choose_cells(std::vector<Sighting> sightings);

}  // namespace ablab
