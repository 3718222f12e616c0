#pragma once

#include "platform/files.hpp"
#include "platform/system.hpp"
#include "record/run.hpp"

namespace ablab {

/// Reads the layout of the CPUs, and the limits on their use, from /sys and /proc.
class Topology {
public:
  /// `root` holds sys/ and proc/.
  explicit Topology(fs::path root = "/") : m_root(std::move(root)) {}

  /// The trimmed content of a file below /sys/devices/system/cpu; empty if there is no such file.
  std::string cpu_setting(const std::string& path) const;
  /// The E-cores of a hybrid Intel CPU, or the little cores of an Arm one.
  std::vector<int> efficiency_cpus() const;
  /// How many CPUs' worth of time the control groups allow; nothing if there is no limit.
  std::optional<double> cpu_quota() const;
  /// The number of NUMA nodes that hold any of `cpus`. Other nodes do not matter, since a page is
  /// placed on the node of the CPU that first touches it.
  size_t numa_nodes(const std::vector<int>& cpus) const;

private:
  std::string read(const fs::path& path) const;

  fs::path m_root;
};

Machine describe_machine(const Topology& topology = Topology(),
                         const std::vector<int>& cpus = allowed_cpus());

/// The CPU's feature flags, as /proc/cpuinfo names them.
const Strings& cpu_flags();

/// The CPUs that measuring may use.
class CpuPool {
public:
  /// An empty `wanted` means all of `allowed`. Throws InputError if a wanted CPU is not allowed.
  explicit CpuPool(const std::vector<int>& wanted, const Topology& topology = Topology(),
                   const std::vector<int>& allowed = allowed_cpus());

  const std::vector<int>& all() const { return m_cpus; }
  /// One thread for each physical core, within the CPU quota. E-cores are left out, as the other
  /// threads would have to wait for them.
  size_t default_threads() const { return m_default_threads; }
  /// Whether pick(count) returns both E-cores and fast cores.
  bool mixes_core_kinds(size_t count) const {
    return m_fast_cores > 0 && m_fast_cores < std::min(count, m_cores);
  }
  /// The best `count` CPUs, or all if there are fewer. Fast cores come before slow ones, and
  /// separate cores before hyperthreads of one core.
  std::vector<int> pick(size_t count) const;

private:
  std::vector<int> m_cpus;
  size_t m_cores = 0;
  size_t m_fast_cores = 0;
  size_t m_default_threads = 0;
};

}  // namespace ablab
