#pragma once

#include <limits>
#include <vector>

#include "exec/sandbox_rules.hpp"
#include "platform/system.hpp"

namespace ablab {

constexpr double k_no_timeout = std::numeric_limits<double>::infinity();

/// Variables that list folders to search for code. If a command both sets and inherits one, the two
/// lists are joined, with the command's own folders first.
constexpr const char* k_search_paths = "LD_LIBRARY_PATH PYTHONPATH PERL5LIB RUBYLIB NODE_PATH";

struct Command {
  Strings argv;
  /// The whole environment, unless `inherits_environment` is set.
  Environment environment;
  /// The working folder; empty for ablab's own.
  fs::path folder;
  /// The CPUs that the command may use; empty for all.
  std::vector<int> cpus;
  /// The default is for helper programs, which take seconds.
  double timeout_s = 3600;
  /// If false, only the start and the end of a long output are kept.
  bool keeps_all_output = false;
  /// If unset, the command runs unconfined. In a sandbox, `folder` is always writable.
  std::optional<SandboxRules> sandbox;
  fs::path input = "/dev/null";
  /// The exit codes that count as success.
  std::vector<int> exit_codes{0};
  /// Whether the command also gets ablab's own environment variables. They are added at launch, so
  /// they are never stored. A sandboxed command never gets them.
  bool inherits_environment = false;
  /// Unless `keeps_all_output` is set, how much of the start of each stream is kept.
  size_t kept_bytes = size_t{2} << 20U;
  /// Whether standard output is thrown away, so that writing and reading it take no time.
  bool discards_output = false;
  /// Whether the command's background processes stay alive after it exits. Its ProcessResult then
  /// owns them. In a sandbox they are always killed.
  bool keeps_leftovers = false;

  void allow_writing(const fs::path& path) {
    if (sandbox) {
      sandbox->writable.push_back(path);
    }
  }
};

}  // namespace ablab
