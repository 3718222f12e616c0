#pragma once

#include <list>

#include "support/sandbox.hpp"

namespace ablab::test {

/// A real Slurm on the loopback address, which ends with this object. Its nodes are n1, with the
/// feature `alpha`, and n2, with `beta`. It points the sandbox's programs at itself.
class Cluster {
public:
  explicit Cluster(Sandbox& box);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  /// Throws if scontrol fails.
  void control(const Strings& words) const;
  /// The states of all jobs, oldest first.
  Strings states() const;

private:
  void start(const Strings& words);

  const Sandbox& m_box;
  std::list<Child> m_daemons;
};

}  // namespace ablab::test
