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
};

/// A path that `writer` writes and `user` uses; empty if there is none.
std::string find_conflict(const FileUse& writer, const FileUse& user);

/// Has `launch` run the command under ptrace, which also sees static programs. Gives nothing if the
/// launch fails, or if some use of a file may have gone unseen.
std::optional<FileUse> trace_file_use(Command command,
                                      const std::function<ProcessResult(Command&)>& launch,
                                      const fs::path& scratch);

/// ablab is the tracer when this is its first argument.
constexpr std::string_view k_tracer_argument = "--trace-files";
/// Takes the arguments after that one, and returns the exit code of the traced program.
int run_tracer(char** arguments);

}  // namespace ablab
