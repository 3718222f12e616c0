#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "exec/bubblewrap.hpp"
#include "exec/leftovers.hpp"

namespace ablab {

struct ProcessResult {
  /// How the process failed, such as "exit status 1"; empty if its exit code is an accepted one.
  std::string failure;
  bool timed_out = false;
  /// A very long stream keeps only its start and end, with a digest of the rest between them.
  std::string out;
  std::string err;
  /// The wall-clock time for which the process was allowed to run.
  double wall_s = 0;
  /// CPU time, including that of the children that it waited for.
  double cpu_s = 0;
  /// The time that its main thread spent running or waiting for a CPU.
  double runnable_s = 0;
  double peak_bytes = 0;
  /// Whether `peak_bytes` is known to be the program's own peak. If false, it is an upper bound
  /// that may reflect ablab's memory, because every child starts as a fork of ablab.
  bool peak_is_own = false;
  /// Whether a descendant left the process group, and so kept running while the group was paused.
  bool had_strays = false;
  /// Minor page faults times the page size. It includes the children that the process waited for.
  double touched_bytes = 0;
  /// The part of `cpu_s` that was spent in the kernel.
  double system_s = 0;
  int exit_code = 0;
  bool out_is_cut = false;
  bool err_is_cut = false;
  /// The background processes that the command left running. Null unless it set `keeps_leftovers`.
  std::shared_ptr<Leftovers> leftovers;

  bool ok() const { return failure.empty(); }
};

enum class Stream { out, err };
using LineHandler = std::function<void(Stream, std::string_view line)>;

/// A running process in its own process group. The destructor kills the process and all its
/// descendants, unless the command set `keeps_leftovers`.
class Child {
public:
  Child(const Command& command, LineHandler on_line);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Waits until output arrives, the process ends or now_s() reaches `deadline_s`, and reads any
  /// output. Returns whether the process is still alive. Throws Interrupted.
  bool poll(double deadline_s);
  /// Reads the output that is waiting.
  void drain();
  int id() const { return m_pid; }
  /// When the process started, on the clock of now_s(). Its sandbox was set up before that.
  double start_s() const { return m_start_s; }
  /// When the process last wrote output; its start time if it has written none.
  double heard_s() const { return std::max(m_heard_s, m_start_s); }
  /// Moves `socket`, a new TCP socket, into the network of the child's sandbox, if it has one.
  void share_network(int socket) const;
  /// Whether the process itself, as opposed to its descendants, has stopped or ended.
  bool is_stopped() const;
  /// Sends SIGSTOP to the process group, and waits briefly for the process to stop.
  void pause() const;
  void resume() const;
  /// Whether a descendant has left the group, where pausing does not reach it.
  bool has_strays() const;
  /// Collects the process; one that is still alive is killed and reported as timed out.
  /// The caller fills in `wall_s`.
  ProcessResult finish();

private:
  struct Output {
    Descriptor pipe;
    std::string text;
    std::string open_line;
    /// A digest of the bytes that were cut from `text`.
    std::optional<uint64_t> digest;
  };

  bool read_from(Stream stream);

  std::optional<Bubblewrap> m_sandbox;
  double m_start_s = 0;
  double m_heard_s = 0;
  LineHandler m_on_line;
  Output m_out;
  Output m_err;
  Descriptor m_exit;
  int m_pid = 0;
  Lineage m_lineage = 0;
  bool m_alive = true;
  double m_timeout_s;
  size_t m_kept_bytes;
  std::vector<int> m_exit_codes;
  bool m_keeps_leftovers;
};

/// Runs to the end. Throws OperationError only if the program cannot be started.
ProcessResult run(const Command& command, const LineHandler& on_line = {});

struct LoggedCommand {
  Command command;
  LineHandler on_line;
};

/// Like run() for each job, with as many at a time as there are CPUs. The jobs are not timed.
std::vector<ProcessResult> run_side_by_side(const std::vector<LoggedCommand>& jobs);

/// Runs the command and returns its standard output. Throws OperationError if it fails.
std::string output_of(const Command& command, const LineHandler& on_line = {});
/// Like output_of(), for a helper tool. The tool gets only PATH and LD_LIBRARY_PATH.
std::string tool_output(const Strings& argv, const LineHandler& on_line = {});

/// The command and its output, as a log keeps them.
std::string transcript(const Command& command, const ProcessResult& finished);

/// The error for a failed child: step, cause, command, the end of its output and the log's path.
OperationError child_error(const std::string& step, const std::string& cause,
                           const Command& command, const ProcessResult& finished,
                           const fs::path& log);

}  // namespace ablab
