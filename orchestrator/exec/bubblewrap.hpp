#pragma once

#include <array>

#include "exec/command.hpp"

namespace ablab {

/// A sandbox for one command.
///
/// bubblewrap sets it up around a process that only waits, and the command then joins its
/// namespaces. So the setting up is not timed, and the command is ablab's own child, which is
/// paused and accounted for just as one outside is.
class Bubblewrap {
public:
  /// Throws OperationError with bubblewrap's words if it cannot start.
  explicit Bubblewrap(const Command& command);
  Bubblewrap(const Bubblewrap&) = delete;
  Bubblewrap& operator=(const Bubblewrap&) = delete;
  ~Bubblewrap();

  struct Started {
    int id = 0;
    /// By now_s().
    double at_s = 0;
  };
  /// As spawn().
  Started start(Command command, const std::array<int, 3>& streams) const;
  /// Makes `socket` a new TCP socket on the sandbox's own network.
  void move_inside(int socket) const;
  /// Ends every process inside. The command must have been reaped. Returns the links that it
  /// left and that were removed.
  std::vector<fs::path> stop();

private:
  void open_namespaces(int holder);
  /// Runs in a forked process, and returns false with errno set if it fails.
  bool join(bool only_network) const;
  /// A namespace lasts until its dead are reaped, such as a command that could not be executed.
  void reap_children_inside() const;

  SandboxView m_view;
  int m_pid = 0;
  /// The waiting process ends when this closes, and takes all others with it.
  Descriptor m_lifeline;
  /// The first process inside, which ends last.
  Descriptor m_init;
  /// In the order of joining. While they are open, the kernel does not spend time on freeing them,
  /// which would fall into another arm's turn.
  std::vector<std::pair<std::string, Descriptor>> m_namespaces;
};

}  // namespace ablab
