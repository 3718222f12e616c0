#include "platform/daemon.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>

#include "platform/descendants.hpp"
#include "platform/system.hpp"

namespace ablab {

Descriptor Daemon::open_lock() const {
  // O_CLOEXEC is left out, so that the daemon inherits the lock.
  Descriptor lock(open((m_folder / "lock").c_str(), O_RDWR | O_CREAT, 0600));
  if (lock.number() < 0) {
    throw_system_error("cannot lock " + m_folder.string());
  }
  return lock;
}

bool Daemon::is_running() const {
  return flock(open_lock().number(), LOCK_SH | LOCK_NB) != 0;
}

void Daemon::start(const Strings& argv) const {
  const Descriptor lock = open_lock();
  // Retry, since another process's is_running() holds the lock for a moment.
  while (flock(lock.number(), LOCK_EX | LOCK_NB) != 0) {
    if (is_running()) {
      return;
    }
  }
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const Descriptor output(open(log().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  std::vector<char*> pointers =
      transformed(argv, [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  pointers.push_back(nullptr);
  const int id = output.number() < 0 ? -1 : fork();
  if (id == 0) {
    leave_lineage();
    if (setsid() > 0 && dup2(nothing.number(), STDIN_FILENO) >= 0 &&
        dup2(output.number(), STDOUT_FILENO) >= 0 && dup2(output.number(), STDERR_FILENO) >= 0) {
      execv(pointers[0], pointers.data());
    }
    _exit(1);
  }
  if (id < 0) {
    throw_system_error("cannot start a job in " + m_folder.string());
  }
  write_file(m_folder / "pid", std::to_string(id));
}

void Daemon::interrupt() const {
  if (is_running()) {
    kill(std::stoi(read_file(m_folder / "pid")), SIGTERM);
  }
}

}  // namespace ablab
