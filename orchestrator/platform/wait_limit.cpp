#include "platform/wait_limit.hpp"

#include <cmath>
#include <csignal>

#include "platform/files.hpp"
#include "platform/system.hpp"

namespace ablab {

WaitLimit::WaitLimit(double seconds) : m_seconds(seconds) {
  // Without SA_RESTART, so that the call returns.
  struct sigaction action {};
  action.sa_handler = [](int) {};
  sigaction(SIGRTMIN, &action, nullptr);
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGRTMIN;
  if (timer_create(CLOCK_MONOTONIC, &event, &m_timer) != 0) {
    throw_system_error("cannot start a timer");
  }
  renew();
}

WaitLimit::~WaitLimit() {
  timer_delete(m_timer);
}

void WaitLimit::renew() {
  m_renewed_s = now_s();
  const timespec span{static_cast<time_t>(m_seconds), std::lround(std::fmod(m_seconds, 1) * 1e9)};
  // It repeats, because the library may wait again: for another address, or to say goodbye.
  const itimerspec times{span, span};
  timer_settime(m_timer, 0, &times, nullptr);
}

bool WaitLimit::has_passed() const {
  return now_s() - m_renewed_s >= m_seconds;
}

}  // namespace ablab
