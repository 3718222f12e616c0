#pragma once

#include <set>

#include "exec/process.hpp"

namespace ablab {

/// The files that a process and its descendants named in system calls, by their real paths.
struct FileUse {
  /// With those that were written, and those that were looked for in vain. A folder whose names
  /// were listed ends in a slash.
  std::set<std::string> used;
  std::set<std::string> written;
  /// As ConsumedFiles::list() gives them.
  std::map<std::string, bool> consumed;
  /// Whether it has reached a server.
  bool connects = false;
  /// False if the launch failed, or if some use of a file may have gone unseen.
  bool is_complete = false;
  /// How the launch failed, unless it timed out.
  std::string failure;
};

/// A path that `writer` writes and `user` uses, under any of its names; empty if there is none.
std::string find_conflict(const FileUse& writer, const FileUse& user);

/// Has `launch` run the command under ptrace, which also sees static programs.
FileUse trace_file_use(Command command, const std::function<ProcessResult(Command&)>& launch,
                       const fs::path& scratch);

/// ablab is the tracer when this is its first argument.
constexpr std::string_view k_tracer_argument = "--trace-files";
/// Takes the arguments after that one, and returns the exit code of the traced program.
int run_tracer(char** arguments);

}  // namespace ablab
