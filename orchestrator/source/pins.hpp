#pragma once

#include "git/upstream.hpp"

namespace ablab {

/// Collects the commits that an experiment names, and refuses those that others could not get.
class Pins {
public:
  explicit Pins(bool allow_unpublished) : m_allow_unpublished(allow_unpublished) {}

  /// Throws Refusal if the commit is on no remote, or a remote's tag of that name is another one.
  void add(git::Upstream& upstream, const std::string& ref, const std::string& commit, size_t arm,
           const std::string& submodule = "");

  const std::vector<Pin>& all() const { return m_pins; }
  const Warnings& warnings() const { return m_warnings; }

private:
  bool m_allow_unpublished;
  std::vector<Pin> m_pins;
  Warnings m_warnings;
};

}  // namespace ablab
