#pragma once

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

/// A process that outlives ablab and its login session. It is known by a lock in its folder, which
/// unlike a process id cannot come to mean another process.
class Daemon {
public:
  explicit Daemon(fs::path folder) : m_folder(std::move(folder)) {}

  /// Has all that it prints.
  fs::path log() const { return m_folder / "job.log"; }
  bool is_running() const;
  /// Does nothing if it is running. `argv` starts with a whole path.
  void start(const Strings& argv) const;
  /// Asks it to end, as Ctrl-C would.
  void interrupt() const;

private:
  Descriptor open_lock() const;

  fs::path m_folder;
};

}  // namespace ablab
