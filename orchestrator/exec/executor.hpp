#pragma once

#include <limits>
#include <vector>

#include "platform/files.hpp"
#include "platform/system.hpp"

namespace ablab {

constexpr double k_no_timeout = std::numeric_limits<double>::infinity();

struct Command;

/// The one seam through which processes start. The subject's code, from its CMake files to its
/// launches, gets the executor of its pipeline. ablab's own tools, such as git, get the local one.
class Executor {
public:
  virtual ~Executor() = default;

  /// Starts the command as the leader of a new process group, writing to the given descriptors,
  /// and returns its process id. The caller must reap it.
  virtual int spawn(const Command& command, int out, int err) const = 0;
};

/// Starts processes on this machine, with the user's rights.
const Executor& local_executor();

struct Command {
  Strings argv;
  /// The whole environment, unless `inherits_environment` is set.
  Environment environment;
  /// Empty for ablab's own.
  fs::path folder;
  /// Empty for all.
  std::vector<int> cpus;
  /// The default is for helper programs, which take seconds.
  double timeout_s = 3600;
  /// Otherwise only the start and the end of a long output are kept.
  bool keeps_all_output = false;
  const Executor* executor = &local_executor();
  fs::path input = "/dev/null";
  /// Those that are no failure.
  std::vector<int> exit_codes{0};
  /// Adds ablab's own variables at the last moment, which keeps them out of all that is stored.
  bool inherits_environment = false;
};

}  // namespace ablab
