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
  /// How the process ended if that was no accepted exit status, such as "exit status 1".
  std::string failure;
  bool timed_out = false;
  /// Of endless output, the start and the end are kept, with a digest of the rest between them.
  std::string out;
  std::string err;
  /// The time for which it was allowed to run.
  double wall_s = 0;
  /// CPU time, with that of the children it waited for.
  double cpu_s = 0;
  /// The time that its main thread ran or stood ready to.
  double runnable_s = 0;
  double peak_bytes = 0;
  /// If not, the peak may be that of the copy of ablab that every child starts as, and is only an
  /// upper bound.
  bool peak_is_own = false;
  /// Under turns: whether a descendant was seen that pausing does not reach.
  bool had_strays = false;
  /// The memory of its page faults, with that of the children it waited for.
  double touched_bytes = 0;
  /// The part of `cpu_s` that was spent in the kernel.
  double system_s = 0;
  int exit_code = 0;
  bool out_is_cut = false;
  bool err_is_cut = false;
  /// Null unless the command keeps its leftovers, and has left some.
  std::shared_ptr<Leftovers> leftovers;

  bool ok() const { return failure.empty(); }
};

enum class Stream { out, err };
using LineHandler = std::function<void(Stream, std::string_view line)>;

/// A running process in a process group of its own. It and all its descendants end with this
/// object, unless the command keeps its leftovers.
class Child {
public:
  Child(const Command& command, LineHandler on_line);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Reads output until some arrives, the process ends or now_s() reaches `deadline_s`.
  /// Returns whether it is still alive. Throws Interrupted.
  bool poll(double deadline_s);
  /// Reads the output that is waiting.
  void drain();
  int id() const { return m_pid; }
  /// By now_s(). Setting up its sandbox came before.
  double start_s() const { return m_start_s; }
  /// When it last wrote something, or else started.
  double heard_s() const { return std::max(m_heard_s, m_start_s); }
  /// Makes `socket`, a new TCP socket, one on the network that the child has.
  void share_network(int socket) const;
  /// Whether the leader has stopped or ended.
  bool is_stopped() const;
  /// Returns when it has.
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
    /// Of what was cut out of the text.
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

/// As run() for each, with as many at a time as there are CPUs. They are not timed.
std::vector<ProcessResult> run_side_by_side(const std::vector<LoggedCommand>& jobs);

/// Returns its standard output. Throws OperationError if it fails.
std::string output_of(const Command& command, const LineHandler& on_line = {});
/// The same for one of ablab's own tools, with only the search paths set.
std::string tool_output(const Strings& argv, const LineHandler& on_line = {});

/// The command and its output, as a log keeps them.
std::string transcript(const Command& command, const ProcessResult& finished);

/// The error for a failed child: step, cause, command, the end of its output and the log's path.
OperationError child_error(const std::string& step, const std::string& cause,
                           const Command& command, const ProcessResult& finished,
                           const fs::path& log);

}  // namespace ablab
