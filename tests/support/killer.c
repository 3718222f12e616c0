// killer N PROGRAM...: runs the program, and kills it with SIGKILL as it enters its Nth system call
// that changes a file or starts a child. Counting calls makes a kill repeatable, as a timer cannot.
// With N = 0 it only counts them.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int has_effect(pid_t child) {
  static const long k_calls[] = {SYS_write,    SYS_fsync,  SYS_unlinkat, SYS_mkdirat,
                                 SYS_clone,    SYS_wait4,
#ifdef SYS_rename
                                 SYS_rename,   SYS_unlink, SYS_mkdir,    SYS_link,
#endif
                                 SYS_renameat2};
  struct __ptrace_syscall_info call = {0};
  ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(call), &call);
  for (size_t i = 0; call.op == PTRACE_SYSCALL_INFO_ENTRY && i < sizeof(k_calls) / sizeof(*k_calls);
       ++i) {
    if ((long)call.entry.nr == k_calls[i]) {
      return 1;
    }
  }
  return 0;
}

int main(int count, char** words) {
  if (count < 3) {
    return 2;
  }
  const long fatal = strtol(words[1], NULL, 10);
  const pid_t child = fork();
  if (child == 0) {
    // LeakSanitizer cannot work in a traced process.
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
    execv(words[2], words + 2);
    return 2;
  }
  int status = 0;
  waitpid(child, &status, 0);
  ptrace(PTRACE_SETOPTIONS, child, NULL, (long)PTRACE_O_TRACESYSGOOD);
  long calls = 0;
  long pending = 0;
  while (ptrace(PTRACE_SYSCALL, child, NULL, pending) == 0 && waitpid(child, &status, 0) > 0 &&
         WIFSTOPPED(status)) {
    const int is_call = WSTOPSIG(status) == (SIGTRAP | 0x80);
    pending = is_call ? 0 : WSTOPSIG(status);
    if (is_call && has_effect(child) && ++calls == fatal) {
      kill(child, SIGKILL);
      waitpid(child, &status, 0);
      break;
    }
  }
  fprintf(stderr, "%ld calls\n", calls);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
