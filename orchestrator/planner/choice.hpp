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
  /// How much the changed functions' share differs between the arms. This hints that the edited
  /// lines ran, and not just the functions around them.
  double shift = 0;
};

/// Chooses the few cases that are worth measuring, best first. The first sighting's tier gets up to
/// three cases, to cover the hottest changed functions. Every other tier gets its best case.
std::vector<CellSpec> choose_cells(std::vector<Sighting> sightings);

}  // namespace ablab
