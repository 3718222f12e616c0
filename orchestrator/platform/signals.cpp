#include "platform/signals.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <map>

#include "base/error.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace ablab {
namespace {

std::atomic<bool> g_interrupted = false;
std::atomic<int> g_suspensions = 0;
int g_watchdog = -1;

void handle(int signal, void (*handler)(int), int flags = SA_RESTART) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

struct Message {
  int64_t group = 0;
  /// A lineage of 0 tells the watchdog to stop watching the group.
  Lineage lineage = 0;
};

[[noreturn]] void serve_as_watchdog(int socket) {
  setpgid(0, 0);
  // This ablab may be the child of another ablab, which kills all its descendants when done. The
  // watchdog must survive that to clean up.
  leave_lineage();
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    close(stream);
  }
  std::map<int, uint64_t> lineages;
  for (Message message; recv(socket, &message, sizeof(message), 0) > 0;) {
    if (message.lineage != 0) {
      lineages[static_cast<int>(message.group)] = message.lineage;
    } else {
      lineages.erase(static_cast<int>(message.group));
    }
  }
  for (const auto& [group, lineage] : lineages) {
    end_group(group, lineage);
  }
  _exit(0);
}

void tell_watchdog(const Message& message) {
  if (g_watchdog >= 0) {
    send(g_watchdog, &message, sizeof(message), MSG_NOSIGNAL);
  }
}

}  // namespace

void catch_signals() {
  // Force an exit 10 s after an interrupt, in case ablab is stuck, say in a stalled download.
  // Exiting is safe: samples are already on disk, and the watchdog kills the children.
  handle(SIGALRM, [](int) { _exit(130); });
  const auto interrupt = [](int) {
    if (!g_interrupted.exchange(true)) {
      alarm(10);
    }
  };
  handle(SIGINT, interrupt);
  handle(SIGTERM, interrupt);
  // Under nohup, a closed terminal must not end the run.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {
    handle(SIGHUP, interrupt);
  }
  // A closed output pipe must not stop ablab from tidying up. An empty handler is used because
  // children would inherit SIG_IGN.
  handle(SIGPIPE, [](int) {});
  handle(SIGCONT, [](int) { ++g_suspensions; });
}

bool was_interrupted() {
  return g_interrupted;
}

void throw_if_interrupted() {
  if (g_interrupted) {
    throw Interrupted();
  }
}

void despite_interrupt(const std::function<void()>& tidy_up) {
  alarm(0);
  const bool was = g_interrupted.exchange(false);
  tidy_up();
  g_interrupted = g_interrupted || was;
}

int suspensions() {
  return g_suspensions;
}

void start_watchdog() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_system_error("cannot start the watchdog");
  }
  const pid_t watchdog = fork();
  if (watchdog < 0) {
    throw_system_error("cannot start the watchdog");
  }
  if (watchdog == 0) {
    close(ends[0]);
    serve_as_watchdog(ends[1]);
  }
  close(ends[1]);
  g_watchdog = ends[0];
}

void watch_group(int group, Lineage lineage) {
  tell_watchdog({group, lineage});
}

void forget_group(int group) {
  tell_watchdog({group});
}

void end_group(int group, Lineage lineage) {
  kill(-group, SIGTERM);
  kill(-group, SIGCONT);
  constexpr int k_grace_ms = 1000;
  for (int waited_ms = 0; waited_ms < k_grace_ms; ++waited_ms) {
    waitpid(group, nullptr, WNOHANG);
    if (kill(-group, 0) != 0) {
      kill_descendants(lineage);
      return;
    }
    usleep(1000);
  }
  kill(-group, SIGKILL);
  waitpid(group, nullptr, 0);
  kill_descendants(lineage);
}

}  // namespace ablab
