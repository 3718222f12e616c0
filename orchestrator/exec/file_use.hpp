#pragma once

#include <set>

#include "exec/process.hpp"

namespace ablab {

/// The files that a process and its descendants named in system calls, by their real paths.
struct FileUse {
  /// All paths, including those written or not found. A folder that was listed ends in a slash.
  std::set<std::string> used;
  std::set<std::string> written;
  /// The input files that were used up; see ConsumedFiles::list().
  std::map<std::string, bool> consumed;
  /// Whether any of the processes connected to a server.
  bool connects = false;
  /// False if the launch failed, or if some use of a file may have gone unseen.
  bool is_complete = false;
  /// How the launch failed, unless it timed out.
  std::string failure;
};

/// A file that `writer` writes and `user` also uses, even through a link; empty if there is none.
std::string find_conflict(const FileUse& writer, const FileUse& user);

/// Calls `launch` to run the command under ptrace, which works for statically linked programs too.
FileUse trace_file_use(Command command, const std::function<ProcessResult(Command&)>& launch,
                       const fs::path& scratch);

/// With this as its first argument, ablab acts as the tracer.
constexpr std::string_view k_tracer_argument = "--trace-files";
/// Takes the arguments after k_tracer_argument, and returns the exit code of the traced program.
int run_tracer(char** arguments);

}  // namespace ablab
