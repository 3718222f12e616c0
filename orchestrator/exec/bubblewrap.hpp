#pragma once

#include <array>

#include "exec/command.hpp"

namespace ablab {

/// A sandbox for one command.
///
/// bubblewrap sets up the sandbox around an idle process, and the command then joins that process's
/// namespaces. So the set-up is not timed, and the command is ablab's direct child, which can be
/// paused and measured like any other.
///
/// The sandbox filters no system calls, and does not limit memory, disk space or processes. Nor can
/// it stop the code from printing false timings.
class Bubblewrap {
public:
  /// Throws OperationError with bubblewrap's message if the sandbox cannot start. It needs user
  /// namespaces, so a setuid bwrap is not enough.
  explicit Bubblewrap(const Command& command);
  Bubblewrap(const Bubblewrap&) = delete;
  Bubblewrap& operator=(const Bubblewrap&) = delete;
  ~Bubblewrap();

  struct Started {
    int id = 0;
    /// The start time, on the clock of now_s().
    double at_s = 0;
  };
  /// Like spawn(), but starts the command inside the sandbox.
  Started start(Command command, const std::array<int, 3>& streams) const;
  /// Replaces the descriptor `socket` with a new TCP socket on the sandbox's own network.
  void move_inside(int socket) const;
  /// Ends every process in the sandbox. Removes the symbolic links that the command made to places
  /// outside the sandbox, and returns their paths. The caller must reap the command first.
  std::vector<fs::path> stop();

private:
  void open_namespaces(int holder);
  /// Enters the sandbox's namespaces, after fork(). On failure, returns false and sets errno.
  bool join(bool only_network) const;
  /// Reaps ablab's zombie children in the sandbox, which would keep its PID namespace alive.
  void reap_children_inside() const;

  SandboxView m_view;
  int m_pid = 0;
  /// Closing this socket ends the sandbox's placeholder process, and so every process inside.
  Descriptor m_lifeline;
  /// A pidfd for the sandbox's init process, which ends last.
  Descriptor m_init;
  /// The namespaces, in the order in which they are joined. They are held open so that the kernel
  /// does not spend time freeing them while another arm is being timed.
  std::vector<std::pair<std::string, Descriptor>> m_namespaces;
};

}  // namespace ablab
