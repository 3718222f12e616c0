#pragma once

#include <sys/syscall.h>

#include <array>
#include <cstdint>

// Parts of Linux 5's interface that the headers of older C libraries lack, such as those that
// conda uses on an old system. These numbers are the same on every architecture.

namespace ablab {

constexpr long k_sys_pidfd_send_signal = 424;
constexpr long k_sys_io_uring_setup = 425;
constexpr long k_sys_pidfd_open = 434;
constexpr long k_sys_openat2 = 437;
constexpr long k_sys_faccessat2 = 439;

constexpr long k_keyctl_join_session_keyring = 1;
constexpr long k_ptrace_get_syscall_info = 0x420e;

/// The kernel's `ptrace_syscall_info`.
struct SystemCallInfo {
  static constexpr uint8_t k_entry = 1;

  struct Entry {
    uint64_t nr;
    std::array<uint64_t, 6> args;
  };
  struct Exit {
    int64_t rval;
    uint8_t is_error;
  };

  uint8_t op;
  uint32_t arch;
  uint64_t instruction_pointer;
  uint64_t stack_pointer;
  union {
    Entry entry;
    Exit exit;
  };
};

}  // namespace ablab
