#include "exec/file_use.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>

#include "exec/consumed_files.hpp"
#include "platform/system_calls.hpp"

namespace ablab {
namespace {

/// After this many ptrace stops, which take a few seconds, the program continues untraced.
constexpr size_t k_max_stops = 400000;
constexpr int k_absent = -1;
constexpr int k_always = -2;
/// Marks the old path of a rename. The file counts as written and also as read, because the program
/// may read it under its new name.
constexpr int k_moves = -3;

/// Which of a system call's arguments name a file.
struct PathArgument {
  uint64_t call;
  /// The index of the argument with the descriptor that a relative path starts from, or k_absent.
  int folder;
  int path;
  /// The index of the argument that holds the open() flags. A call without flags has k_always (it
  /// writes), k_moves (it renames) or k_absent (it does not write).
  int writes;
};

constexpr auto k_path_arguments = std::to_array<PathArgument>({
#ifdef SYS_open
    {SYS_open, k_absent, 0, 1},
    {SYS_stat, k_absent, 0, k_absent},
    {SYS_lstat, k_absent, 0, k_absent},
    {SYS_access, k_absent, 0, k_absent},
    {SYS_readlink, k_absent, 0, k_absent},
    {SYS_getdents, 0, k_absent, k_absent},
    {SYS_creat, k_absent, 0, k_always},
    {SYS_mkdir, k_absent, 0, k_always},
    {SYS_mknod, k_absent, 0, k_always},
    {SYS_rmdir, k_absent, 0, k_always},
    {SYS_unlink, k_absent, 0, k_always},
    {SYS_chmod, k_absent, 0, k_always},
    {SYS_chown, k_absent, 0, k_always},
    {SYS_rename, k_absent, 0, k_moves},
    {SYS_rename, k_absent, 1, k_always},
    {SYS_link, k_absent, 1, k_always},
    {SYS_symlink, k_absent, 1, k_always},
#endif
    {SYS_openat, 0, 1, 2},
    {SYS_execve, k_absent, 0, k_absent},
    {SYS_execveat, 0, 1, k_absent},
    {SYS_newfstatat, 0, 1, k_absent},
    {SYS_statx, 0, 1, k_absent},
    {SYS_faccessat, 0, 1, k_absent},
    {k_sys_faccessat2, 0, 1, k_absent},
    {SYS_readlinkat, 0, 1, k_absent},
    {SYS_getdents64, 0, k_absent, k_absent},
    // openat2 has its flags in a struct, so it is assumed to write.
    {k_sys_openat2, 0, 1, k_always},
    {SYS_truncate, k_absent, 0, k_always},
    {SYS_mkdirat, 0, 1, k_always},
    {SYS_mknodat, 0, 1, k_always},
    {SYS_unlinkat, 0, 1, k_always},
    {SYS_fchmodat, 0, 1, k_always},
    {SYS_fchownat, 0, 1, k_always},
    {SYS_utimensat, 0, 1, k_always},
    {SYS_renameat, 0, 1, k_moves},
    {SYS_renameat, 2, 3, k_always},
    {SYS_renameat2, 0, 1, k_moves},
    {SYS_renameat2, 2, 3, k_always},
    {SYS_linkat, 2, 3, k_always},
    {SYS_symlinkat, 1, 2, k_always},
});

std::string text_in(int process, uint64_t address) {
  const Descriptor memory(open(fmt::format("/proc/{}/mem", process).c_str(), O_RDONLY));
  std::array<char, PATH_MAX + 1> text{};
  return pread(memory.number(), text.data(), PATH_MAX, static_cast<off_t>(address)) > 0
             ? text.data()
             : "";
}

class Tracer {
public:
  /// Returns the wait status of `leader`.
  int follow(int leader) {
    int status = 0;
    waitpid(leader, &status, WUNTRACED);
    // PTRACE_SEIZE is used because PTRACE_TRACEME could leave a daemon stopped, if the daemon
    // starts just as the trace ends.
    m_follows = ptrace(PTRACE_SEIZE, leader, nullptr,
                       PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                           PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC) == 0;
    std::error_code unknown;
    record_use(fs::read_symlink("/proc/self/fd/0", unknown), O_RDONLY);
    kill(leader, SIGCONT);
    size_t stops = 0;
    for (int process = waitpid(-1, &status, __WALL);
         process > 0 && (process != leader || WIFSTOPPED(status));
         process = waitpid(-1, &status, __WALL)) {
      if (!WIFSTOPPED(status)) {
        continue;
      }
      const int signal = WSTOPSIG(status);
      const bool is_call = signal == (SIGTRAP | 0x80);
      m_follows &= ++stops < k_max_stops && (!is_call || record_call(process));
      // A ptrace event has its number in the high bits of the status.
      const bool is_ours = is_call || status > 0xffff;
      ptrace(m_follows ? PTRACE_SYSCALL : PTRACE_DETACH, process, nullptr, is_ours ? 0L : signal);
    }
    return status;
  }

  /// Each record is one character and perhaps a path: r (read), w (written), c (consumed), g
  /// (consumed and grown), s (connected to a server), + or - (the trace is complete, or not).
  void write_report(const fs::path& file) const {
    Strings records(m_records.begin(), m_records.end());
    for (const auto& [path, has_grown] : m_consumed.list()) {
      records.push_back((has_grown ? "g" : "c") + path);
    }
    records.emplace_back(m_follows ? "+" : "-");
    write_file(file, join(records, std::string(1, '\0')));
  }

private:
  /// Returns false if the system call could not be decoded.
  bool record_call(int process) {
    SystemCallInfo call{};
    if (syscall(SYS_ptrace, k_ptrace_get_syscall_info, process, sizeof(call), &call) <= 0) {
      return errno == ESRCH;
    }
    if (call.op != SystemCallInfo::k_entry) {
      // Record connections and io_urings: a server or a ring can access files unseen by the trace.
      const uint64_t last = m_last_call[process];
      if ((last == SYS_connect || last == k_sys_io_uring_setup) &&
          (call.exit.is_error == 0 || call.exit.rval == -EINPROGRESS)) {
        m_records.insert(last == SYS_connect ? "s" : "-");
      }
      return true;
    }
    m_last_call[process] = call.entry.nr;
    for (const PathArgument& argument : k_path_arguments) {
      if (argument.call == call.entry.nr) {
        record_path(process, argument, call.entry.args.data());
      }
    }
    // A 32-bit program has different system call numbers, so its calls cannot be decoded.
    m_architecture = m_architecture == 0 ? call.arch : m_architecture;
    return call.arch == m_architecture;
  }

  void record_path(int process, const PathArgument& argument, const uint64_t* values) {
    const int folder =
        argument.folder == k_absent ? AT_FDCWD : static_cast<int>(values[argument.folder]);
    const std::string name =
        argument.path == k_absent ? "" : text_in(process, values[argument.path]);
    std::error_code unknown;
    fs::path path =
        name.starts_with('/')
            ? "/"
            : fs::read_symlink(folder == AT_FDCWD ? fmt::format("/proc/{}/cwd", process)
                                                  : fmt::format("/proc/{}/fd/{}", process, folder),
                               unknown);
    uint64_t flags = O_PATH;
    if (argument.writes >= 0) {
      flags = values[argument.writes];
    } else if (argument.writes != k_absent) {
      flags = argument.writes == k_moves ? O_RDWR : O_WRONLY | O_TRUNC;
    }
    record_use(name.empty() ? path : path / name, flags, argument.path == k_absent ? "/" : "");
  }

  void record_use(const fs::path& path, uint64_t flags, const std::string& ending = "") {
    // Skip pipes, sockets and pseudo-files, which hold no data or are private to each process.
    if (!search(path.string(), R"(\A([^/]|\z|/proc/|/dev/(null|zero|tty|u?random|std|fd/)))")
             .empty()) {
      return;
    }
    const bool writes =
        (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0 && (flags & O_DIRECTORY) == 0;
    std::error_code unknown;
    std::string real = fs::weakly_canonical(path, unknown).string();
    // weakly_canonical() keeps the final slash of a folder that does not exist yet.
    if (real.size() > 1 && real.ends_with('/')) {
      real.pop_back();
    }
    m_records.insert((writes ? "w" : "r") + real + ending);
    m_consumed.note(real, flags);
  }

  std::set<std::string> m_records;
  ConsumedFiles m_consumed;
  std::map<int, uint64_t> m_last_call;
  uint32_t m_architecture = 0;
  bool m_follows = false;
};

}  // namespace

std::string find_conflict(const FileUse& writer, const FileUse& user) {
  for (const std::string& path : writer.written) {
    const auto below = user.used.lower_bound(path + "/");
    std::error_code gone;
    const auto is_same_file = [&](const std::string& other) {
      return fs::equivalent(path, other, gone);
    };
    const bool is_linked = fs::is_regular_file(path, gone) && fs::hard_link_count(path, gone) > 1;
    if (user.used.contains(path) || (is_linked && std::ranges::any_of(user.used, is_same_file)) ||
        user.used.contains((fs::path(path).parent_path() / "").string()) ||
        (below != user.used.end() && below->starts_with(path + "/"))) {
      return path;
    }
  }
  return {};
}

FileUse trace_file_use(Command command, const std::function<ProcessResult(Command&)>& launch,
                       const fs::path& scratch) {
  const ScratchFolder folder(scratch);
  const fs::path report = folder.path() / "files";
  command.argv.insert(command.argv.begin(),
                      {own_program().string(), std::string(k_tracer_argument), report.string()});
  command.allow_writing(folder.path());
  const ProcessResult finished = launch(command);
  const Strings records = split(try_read_file(report).value_or("-"), '\0');
  FileUse use{.connects = contains(records, "s"),
              .failure = finished.timed_out ? "" : finished.failure};
  use.is_complete = finished.ok() && !use.connects && !contains(records, "-");
  for (const std::string& record : records) {
    if (record[0] == 'c' || record[0] == 'g') {
      use.consumed[record.substr(1)] = record[0] == 'g';
    } else if (record.size() > 1) {
      use.used.insert(record.substr(1));
    }
    if (record[0] == 'w') {
      use.written.insert(record.substr(1));
    }
  }
  return use;
}

int run_tracer(char** arguments) {
  constexpr int k_cannot_run = 126;
  const int child = fork();
  if (child == 0) {
    if (raise(SIGSTOP) == 0) {
      execvp(arguments[1], arguments + 1);
    }
    _exit(k_cannot_run);
  }
  if (child < 0) {
    return k_cannot_run;
  }
  Tracer tracer;
  const int status = tracer.follow(child);
  if (WIFEXITED(status) && WEXITSTATUS(status) != k_cannot_run) {
    tracer.write_report(arguments[0]);
    return WEXITSTATUS(status);
  }
  // Report a signal as a shell does.
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : k_cannot_run;
}

}  // namespace ablab
