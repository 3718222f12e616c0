#pragma once

#include <array>

#include "platform/descendants.hpp"
#include "platform/files.hpp"

namespace ablab {

/// The processes that a command has left running, such as a server. The destructor ends them.
class Leftovers {
public:
  /// `pipes` are the reading ends of the command's output, or -1. What arrives there is discarded.
  Leftovers(Lineage lineage, const std::array<int, 2>& pipes);
  Leftovers(const Leftovers&) = delete;
  Leftovers& operator=(const Leftovers&) = delete;
  ~Leftovers();

  /// Whether the executable of any of the processes lies in this folder.
  bool has_program_in(const fs::path& folder) const;

private:
  Lineage m_lineage;
  std::vector<int> m_readers;
};

}  // namespace ablab
