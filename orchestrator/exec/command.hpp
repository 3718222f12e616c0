#pragma once

#include <limits>
#include <vector>

#include "exec/sandbox_rules.hpp"
#include "platform/system.hpp"

namespace ablab {

constexpr double k_no_timeout = std::numeric_limits<double>::infinity();

/// The lists of folders in which programs look for code. Where a command inherits one, its own
/// value comes first.
constexpr const char* k_search_paths = "LD_LIBRARY_PATH PYTHONPATH PERL5LIB RUBYLIB NODE_PATH";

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
  /// Nothing for the user's own rights. In a sandbox, it may also write to `folder`.
  std::optional<SandboxRules> sandbox;
  fs::path input = "/dev/null";
  /// Those that are no failure.
  std::vector<int> exit_codes{0};
  /// Adds ablab's own variables at the last moment, which keeps them out of all that is stored.
  /// A sandbox never gets them.
  bool inherits_environment = false;
  /// Unless `keeps_all_output` is set, how much of the start of each stream is kept.
  size_t kept_bytes = size_t{2} << 20U;
  /// Its standard output then costs it nothing to write, and ablab nothing to read.
  bool discards_output = false;
  /// What it leaves running then belongs to its ProcessResult, though a sandbox still ends it.
  bool keeps_leftovers = false;

  void allow_writing(const fs::path& path) {
    if (sandbox) {
      sandbox->writable.push_back(path);
    }
  }
};

}  // namespace ablab
