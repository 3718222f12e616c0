#pragma once

#include "build/relink.hpp"
#include "pipeline/stages.hpp"

namespace ablab {

/// Gives the arms of a cell other link layouts.
class Layouts {
public:
  explicit Layouts(const PreparedExperiment& prepared) : m_prepared(prepared) {}

  /// Why these loaded files cannot be linked again in both the arm and the baseline; empty if they
  /// can.
  std::string obstacle(const Cell& cell, size_t arm, const Strings& files);
  /// Until the next call, the cell's arms have this layout. 0 is as they were built.
  void use(const Cell& cell, size_t layout);

private:
  /// Visits those of the files that the arm has built.
  void for_each_file(const Cell& cell, size_t arm, const Strings& files,
                     const std::function<void(cmake::Relinker&, const fs::path&)>& visit);

  const PreparedExperiment& m_prepared;
  /// By the build's folder, which arms may share.
  std::map<fs::path, cmake::Relinker> m_relinkers;
  std::pair<const Cell*, size_t> m_in_use;
};

}  // namespace ablab
