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
  /// How much the changed functions' share differs between the arms. A difference suggests that the
  /// edited lines themselves ran.
  double shift = 0;
};

/// Chooses the few cases that are worth measuring, best first. The tier of sightings[0] gets up to
/// three cases, which cover the hottest changed functions. Every other tier gets one case.
std::vector<CellSpec> choose_cells(std::vector<Sighting> sightings);

}  // namespace ablab
