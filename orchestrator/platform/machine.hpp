#pragma once

#include "record/run.hpp"

namespace ablab {

Machine describe_machine();

/// The CPU's feature flags, as /proc/cpuinfo names them.
const Strings& cpu_flags();

/// The CPUs that measuring may use.
class CpuPool {
public:
  /// `wanted` is empty for all that ablab may use. Throws InputError if one is not among those.
  explicit CpuPool(const std::vector<int>& wanted);

  const std::vector<int>& all() const { return m_cpus; }
  size_t physical_cores() const { return m_cores; }
  /// The best `count` CPUs: fast cores before slow ones, and no two on one core while others are
  /// free. All of them if there are too few.
  std::vector<int> pick(size_t count) const;

private:
  std::vector<int> m_cpus;
  size_t m_cores = 0;
};

}  // namespace ablab
