#pragma once

#include <ctime>

namespace ablab {

/// While it lives, a system call that is still blocked `seconds` after the last renewal fails with
/// EINTR. For libraries that have no timeout of their own.
class WaitLimit {
public:
  explicit WaitLimit(double seconds);
  WaitLimit(const WaitLimit&) = delete;
  WaitLimit& operator=(const WaitLimit&) = delete;
  ~WaitLimit();

  void renew();
  bool has_passed() const;

private:
  double m_seconds;
  double m_renewed_s = 0;
  timer_t m_timer{};
};

}  // namespace ablab
