#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace ablab {

struct ThreadTimes {
  /// Running, or waiting for a CPU. The kernel leaves out what a hypervisor took.
  double runnable_s = 0;
  /// How often it gave up its CPU to sleep, wait or stop.
  uint64_t yields = 0;
};

/// By thread id; empty if the kernel keeps no scheduler statistics. Exact only while the process
/// is stopped or has ended.
std::map<std::string, ThreadTimes> read_thread_times(int pid);

/// Whether a stopped process, or one of its descendants, stands in the vDSO, where programs read
/// the clock. False where the kernel does not tell.
bool is_reading_clock(int pid);

}  // namespace ablab
