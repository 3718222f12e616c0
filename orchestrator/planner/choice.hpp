#pragma once

#include <map>

#include "record/experiment.hpp"

namespace ablab {

/// What one short profiled launch of each arm showed.
struct Sighting {
  CellSpec cell;
  /// The share of the launch's time that was spent in the changed functions themselves.
  double share = 0;
  /// The changed functions that were on any stack, each with its own share.
  std::map<std::string, double> functions;
  /// How much that share differs between the arms. A function may run in many cases, while its
  /// edited lines run in just one.
  double shift = 0;
};

/// Chooses the few cases that are worth a sweep, best first. In the tier of the first sighting they
/// cover the changed functions, hottest first. Every other tier gets its best case.
std::vector<CellSpec> choose_cells(std::vector<Sighting> sightings);

}  // namespace ablab
