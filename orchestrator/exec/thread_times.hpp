#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace ablab {

struct ThreadTimes {
  /// Time spent on a CPU, and waiting for one. Neither includes time that a hypervisor took.
  double running_s = 0;
  double waiting_s = 0;
  /// How often the thread gave up its CPU to sleep, wait or stop.
  uint64_t yields = 0;

  double runnable_s() const { return running_s + waiting_s; }
  ThreadTimes since(const ThreadTimes& earlier) const {
    return {running_s - earlier.running_s, waiting_s - earlier.waiting_s, yields - earlier.yields};
  }
};

/// By thread id; empty if the kernel keeps no scheduler statistics. Exact only while the process
/// is stopped or has ended.
std::map<std::string, ThreadTimes> read_thread_times(int pid);

/// Whether a stopped process, or one of its descendants, was stopped inside the vDSO, where
/// programs read the clock. False if the kernel does not say.
bool is_reading_clock(int pid);

}  // namespace ablab
