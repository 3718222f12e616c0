#pragma once

#include "platform/files.hpp"
#include "platform/system.hpp"
#include "record/run.hpp"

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

Machine describe_machine(const Topology& topology = Topology(),
                         const std::vector<int>& cpus = allowed_cpus());

/// The CPU's feature flags, as /proc/cpuinfo names them.
const Strings& cpu_flags();

/// The CPUs that measuring may use.
class CpuPool {
public:
  /// `wanted` is empty for all that ablab may use. Throws InputError if one is not among those.
  explicit CpuPool(const std::vector<int>& wanted, const Topology& topology = Topology(),
                   const std::vector<int>& allowed = allowed_cpus());

  const std::vector<int>& all() const { return m_cpus; }
  /// One for each physical core, as far as the quota allows. It leaves out E-cores,
  /// for which the other threads would wait.
  size_t default_threads() const { return m_default_threads; }
  /// Whether pick() then has both E-cores and others.
  bool mixes_core_kinds(size_t count) const {
    return m_fast_cores > 0 && m_fast_cores < std::min(count, m_cores);
  }
  /// The best `count` CPUs: fast cores before slow ones, and no two on one core while others are
  /// free. All of them if there are too few.
  std::vector<int> pick(size_t count) const;

private:
  std::vector<int> m_cpus;
  size_t m_cores = 0;
  size_t m_fast_cores = 0;
  size_t m_default_threads = 0;
};

}  // namespace ablab
