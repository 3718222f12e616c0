#pragma once

#include <sched.h>

namespace ablab {

/// Gives ablab real-time priority, so that it can end a turn on time when every CPU is busy.
/// Without the privilege, turns end later but are still measured exactly. Children do not inherit
/// the priority.
class RealTimePriority {
public:
  RealTimePriority() {
    const sched_param lowest{1};
    m_raised = sched_getscheduler(0) == SCHED_OTHER &&
               sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &lowest) == 0;
  }
  RealTimePriority(const RealTimePriority&) = delete;
  RealTimePriority& operator=(const RealTimePriority&) = delete;
  ~RealTimePriority() {
    const sched_param normal{0};
    if (m_raised && sched_setscheduler(0, SCHED_OTHER, &normal) != 0) {
      sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &normal);
    }
  }

private:
  bool m_raised;
};

}  // namespace ablab
