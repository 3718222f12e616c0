#pragma once

#include <vector>

#include "platform/files.hpp"

namespace ablab {

/// How the CPUs are laid out and rationed.
class Topology {
public:
  /// `root` holds sys/ and proc/.
  explicit Topology(fs::path root = "/") : m_root(std::move(root)) {}

  /// A file below /sys/devices/system/cpu, trimmed; empty if there is none.
  std::string cpu_setting(const std::string& path) const;
  /// The E-cores of a hybrid Intel CPU, or the little cores of an Arm one.
  std::vector<int> efficiency_cpus() const;
  /// How many CPUs' worth of time the control groups allow; nothing if there is no limit.
  std::optional<double> cpu_quota() const;
  /// Those that hold any of `cpus`, since a page lands on the node of the CPU that first reads it.
  size_t numa_nodes(const std::vector<int>& cpus) const;

private:
  std::string read(const fs::path& path) const;

  fs::path m_root;
};

}  // namespace ablab
