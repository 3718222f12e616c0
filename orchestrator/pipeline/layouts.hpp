#pragma once

#include "build/relink.hpp"
#include "pipeline/stages.hpp"

namespace ablab {

/// Relinks the arms of a cell, so that the same code is measured at other addresses.
class Layouts {
public:
  explicit Layouts(const PreparedExperiment& prepared) : m_prepared(prepared) {}

  /// Returns why `files` cannot be relinked in both the arm and the baseline; empty if they can.
  std::string obstacle(const Cell& cell, size_t arm, const Strings& files);
  /// Switches the cell's arms to this layout until the next call. Layout 0 is the original build.
  void use(const Cell& cell, size_t layout);

private:
  /// Visits each of `files` that the arm's own build produced.
  void for_each_file(const Cell& cell, size_t arm, const Strings& files,
                     const std::function<void(cmake::Relinker&, const fs::path&)>& visit);

  const PreparedExperiment& m_prepared;
  /// Keyed by build folder, because several arms may share one build.
  std::map<fs::path, cmake::Relinker> m_relinkers;
  std::pair<const Cell*, size_t> m_in_use;
};

}  // namespace ablab
