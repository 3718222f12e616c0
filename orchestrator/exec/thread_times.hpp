#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace ablab {

struct ThreadTimes {
  /// On a CPU, and waiting for one. The kernel leaves out what a hypervisor took.
  double running_s = 0;
  double waiting_s = 0;
  /// How often it gave up its CPU to sleep, wait or stop.
  uint64_t yields = 0;

  double runnable_s() const { return running_s + waiting_s; }
  ThreadTimes since(const ThreadTimes& earlier) const {
    return {running_s - earlier.running_s, waiting_s - earlier.waiting_s, yields - earlier.yields};
  }
};

/// By thread id; empty if the kernel keeps no scheduler statistics. Exact only while the process
/// is stopped or has ended.
std::map<std::string, ThreadTimes> read_thread_times(int pid);

/// Whether a stopped process, or one of its descendants, stands in the vDSO, where programs read
/// the clock. False where the kernel does not tell.
bool is_reading_clock(int pid);

}  // namespace ablab
