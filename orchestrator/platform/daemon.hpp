#pragma once

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

/// A process that outlives ablab and its login session. It is identified by a lock file in its
/// folder, because a process id could be reused.
class Daemon {
public:
  explicit Daemon(fs::path folder) : m_folder(std::move(folder)) {}

  /// The file that receives the daemon's stdout and stderr.
  fs::path log() const { return m_folder / "job.log"; }
  bool is_running() const;
  /// Does nothing if the daemon is already running. `argv[0]` must be a full path.
  void start(const Strings& argv) const;
  /// Sends SIGTERM, which ablab handles like Ctrl-C.
  void interrupt() const;

private:
  Descriptor open_lock() const;

  fs::path m_folder;
};

}  // namespace ablab
