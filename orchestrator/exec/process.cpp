#include "exec/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/units.hpp"
#include "exec/spawn.hpp"
#include "exec/thread_times.hpp"
#include "platform/signals.hpp"
#include "platform/system_calls.hpp"

namespace ablab {
namespace {

/// At least this much of the end of a stream is kept.
constexpr size_t k_tail_bytes = size_t{2} << 20U;

/// Returns the writing end.
Descriptor open_pipe(Descriptor& reading) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw_system_error("cannot make a pipe");
  }
  reading = Descriptor(ends[0]);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return Descriptor(ends[1]);
}

double seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

/// The peak memory that the kernel reports for a child includes the private pages that it inherited
/// from ablab before exec. This estimates their size.
double inherited_bytes() {
  const Strings match = search(read_file("/proc/self/status"), R"(RssAnon:\s*(\d+))");
  return (match.empty() ? 0 : std::stod(match[1]) * 1024) + 4 * k_mebibyte;
}

std::string describe_status(int status, const std::vector<int>& accepted) {
  if (WIFSIGNALED(status)) {
    return fmt::format("killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  }
  return contains(accepted, WEXITSTATUS(status))
             ? ""
             : fmt::format("exit status {}", WEXITSTATUS(status));
}

/// Keeps only the start and the end of a long text, as a benchmark may print too much for a log.
std::string ends_of(const std::string& text) {
  return text.size() <= 3 * k_tail_bytes
             ? text
             : text.substr(0, k_tail_bytes) + "\n[...]\n" + text.substr(text.size() - k_tail_bytes);
}

}  // namespace

Child::Child(const Command& command, LineHandler on_line)
    : m_on_line(std::move(on_line)),
      m_timeout_s(command.timeout_s),
      m_kept_bytes(command.keeps_all_output ? SIZE_MAX / 2 : command.kept_bytes),
      m_exit_codes(command.exit_codes),
      m_keeps_leftovers(command.keeps_leftovers) {
  throw_if_interrupted();
  const Descriptor in(open(command.input.c_str(), O_RDONLY | O_CLOEXEC));
  if (in.number() < 0) {
    throw_system_error("cannot read the input " + command.input.string());
  }
  if (command.sandbox) {
    m_sandbox.emplace(command);
  }
  // Discarded output goes to /dev/zero, because grep and others detect /dev/null and skip work.
  const Descriptor out = command.discards_output
                             ? Descriptor(open("/dev/zero", O_WRONLY | O_CLOEXEC))
                             : open_pipe(m_out.pipe);
  const Descriptor err = open_pipe(m_err.pipe);
  const NewLineage lineage;
  m_lineage = lineage.value();
  const std::array streams{in.number(), out.number(), err.number()};
  if (m_sandbox) {
    const Bubblewrap::Started started = m_sandbox->start(command, streams);
    m_start_s = started.at_s;
    m_pid = started.id;
  } else {
    m_start_s = now_s();
    m_pid = spawn(command, streams);
  }
  watch_group(m_pid, m_lineage);
  m_exit = Descriptor(static_cast<int>(syscall(k_sys_pidfd_open, m_pid, 0)));
  if (m_exit.number() < 0) {
    kill(-m_pid, SIGKILL);
    throw_system_error("cannot watch a child process, which needs Linux 5.3 or later");
  }
}

Child::~Child() {
  if (m_pid != 0) {
    end_group(m_pid, m_lineage);
    forget_group(m_pid);
  }
}

bool Child::read_from(Stream stream) {
  Output& output = stream == Stream::out ? m_out : m_err;
  std::array<char, 16384> block;  // NOLINT(*-member-init): read() fills it
  const ssize_t count = read(output.pipe.number(), block.data(), block.size());
  if (count == 0) {
    output.pipe = Descriptor();
  }
  if (count <= 0) {
    return false;
  }
  const std::string_view bytes(block.data(), static_cast<size_t>(count));
  output.text += bytes;
  m_heard_s = now_s();
  if (output.text.size() > m_kept_bytes + 2 * k_tail_bytes) {
    const std::string_view cut = std::string_view(output.text).substr(m_kept_bytes, k_tail_bytes);
    output.digest = output.digest.value_or(0) * 31 + std::hash<std::string_view>()(cut);
    output.text.erase(m_kept_bytes, k_tail_bytes);
  }
  if (m_on_line) {
    for (const char letter : bytes) {
      if (letter == '\n') {
        m_on_line(stream, output.open_line);
        output.open_line.clear();
      } else if (output.open_line.size() < k_tail_bytes) {
        output.open_line += letter;
      }
    }
  }
  return true;
}

bool Child::poll(double deadline_s) {
  // Wait at most 0.5 s, because a signal that arrives just before the wait does not interrupt it.
  const double wait_s = std::clamp(deadline_s - now_s(), 0.0, 0.5);
  const timespec wait{0, static_cast<long>(wait_s * 1e9)};
  std::array<pollfd, 3> sources{{{m_out.pipe.number(), POLLIN, 0},
                                 {m_err.pipe.number(), POLLIN, 0},
                                 {m_exit.number(), POLLIN, 0}}};
  ppoll(sources.data(), sources.size(), &wait, nullptr);
  throw_if_interrupted();
  if (sources[0].revents != 0) {
    read_from(Stream::out);
  }
  if (sources[1].revents != 0) {
    read_from(Stream::err);
  }
  m_alive = sources[2].revents == 0;
  return m_alive;
}

void Child::drain() {
  for (const Stream stream : {Stream::out, Stream::err}) {
    // Read only as much as a pipe can hold, as a process that left the group might write for ever.
    for (int blocks = 0; blocks < 64 && read_from(stream); ++blocks) {
    }
  }
}

bool Child::is_stopped() const {
  siginfo_t state{};
  return waitid(P_PID, static_cast<id_t>(m_pid), &state, WSTOPPED | WEXITED | WNOHANG | WNOWAIT) !=
             0 ||
         state.si_pid != 0;
}

void Child::pause() const {
  kill(-m_pid, SIGSTOP);
  // The wait has a deadline, because a process in vfork cannot stop while its child is stopped.
  for (const double deadline_s = now_s() + 0.05; !is_stopped() && now_s() < deadline_s;) {
    usleep(20);
  }
}

void Child::resume() const {
  kill(-m_pid, SIGCONT);
}

void Child::share_network(int socket) const {
  if (m_sandbox) {
    m_sandbox->move_inside(socket);
  }
}

bool Child::has_strays() const {
  return std::ranges::any_of(find_descendants(m_lineage), [&](int id) {
    const int group = getpgid(id);
    return group >= 0 && group != m_pid;
  });
}

ProcessResult Child::finish() {
  ProcessResult finished;
  finished.runnable_s = read_thread_times(m_pid)[std::to_string(m_pid)].runnable_s();
  const bool keeps =
      m_keeps_leftovers && !m_alive &&
      std::ranges::any_of(find_descendants(m_lineage), [&](int id) { return id != m_pid; });
  if (!keeps) {
    // Kill the group before reaping its leader, so that the id cannot have been reused.
    kill(-m_pid, SIGKILL);
  }
  int status = 0;
  rusage usage{};
  wait4(m_pid, &status, 0, &usage);
  const int group = std::exchange(m_pid, 0);
  const std::vector<fs::path> removed = m_sandbox ? m_sandbox->stop() : std::vector<fs::path>{};
  drain();
  if (keeps) {
    finished.leftovers = std::make_shared<Leftovers>(
        m_lineage, std::array{m_out.pipe.number(), m_err.pipe.number()});
  } else {
    kill_descendants(m_lineage);
  }
  forget_group(group);
  for (const fs::path& link : removed) {
    const std::string line =
        fmt::format("ablab removed the link {}, which leads out of the sandbox", link.string());
    m_err.text += line + "\n";
    if (m_on_line) {
      m_on_line(Stream::err, line);
    }
  }

  finished.timed_out = m_alive;
  finished.failure = m_alive ? fmt::format("timed out after {}", format_duration(m_timeout_s))
                             : describe_status(status, m_exit_codes);
  finished.exit_code = WEXITSTATUS(status);
  finished.system_s = seconds(usage.ru_stime);
  for (Output* output : {&m_out, &m_err}) {
    if (output->digest) {
      output->text.insert(m_kept_bytes, fmt::format("\n[... {:x}]\n", *output->digest));
    }
  }
  finished.out_is_cut = m_out.digest.has_value();
  finished.err_is_cut = m_err.digest.has_value();
  finished.out = std::move(m_out.text);
  finished.err = std::move(m_err.text);
  finished.cpu_s = seconds(usage.ru_utime) + seconds(usage.ru_stime);
  finished.peak_bytes = static_cast<double>(usage.ru_maxrss) * 1024;
  finished.touched_bytes = static_cast<double>(usage.ru_minflt * sysconf(_SC_PAGESIZE));
  finished.peak_is_own = finished.peak_bytes > inherited_bytes();
  return finished;
}

ProcessResult run(const Command& command, const LineHandler& on_line) {
  Child child(command, on_line);
  const double deadline_s = child.start_s() + command.timeout_s;
  while (child.poll(deadline_s) && now_s() < deadline_s) {
  }
  const double wall_s = now_s() - child.start_s();
  ProcessResult finished = child.finish();
  finished.wall_s = wall_s;
  return finished;
}

std::vector<ProcessResult> run_side_by_side(const std::vector<LoggedCommand>& jobs) {
  constexpr double k_poll_s = 0.002;
  struct Running {
    explicit Running(const LoggedCommand& job)
        : child(job.command, job.on_line), deadline_s(now_s() + job.command.timeout_s) {}
    Child child;
    double deadline_s;
  };
  std::vector<ProcessResult> results(jobs.size());
  std::map<size_t, Running> running;
  const size_t max_running = allowed_cpus().size();
  for (size_t next = 0; next < jobs.size() || !running.empty();) {
    for (; next < jobs.size() && running.size() < max_running; ++next) {
      running.try_emplace(next, jobs[next]);
    }
    for (auto one = running.begin(); one != running.end();) {
      if (one->second.child.poll(now_s() + k_poll_s) && now_s() < one->second.deadline_s) {
        ++one;
      } else {
        results[one->first] = one->second.child.finish();
        one = running.erase(one);
      }
    }
  }
  return results;
}

std::string output_of(const Command& command, const LineHandler& on_line) {
  const ProcessResult finished = run(command, on_line);
  if (!finished.ok()) {
    throw child_error(command.argv[0], finished.failure, command, finished, {});
  }
  return finished.out;
}

std::string tool_output(const Strings& argv, const LineHandler& on_line) {
  return output_of({.argv = argv, .environment = inherit({"PATH", "LD_LIBRARY_PATH"})}, on_line);
}

std::string transcript(const Command& command, const ProcessResult& finished) {
  return fmt::format("$ {}\n{}{}[{}]\n", shell_words(command.argv), ends_of(finished.out),
                     ends_of(finished.err), finished.ok() ? "done" : finished.failure);
}

OperationError child_error(const std::string& step, const std::string& cause,
                           const Command& command, const ProcessResult& finished,
                           const fs::path& log) {
  std::string message =
      fmt::format("{} failed: {}\ncommand: {}\n", step, cause, shell_words(command.argv));
  const std::string output =
      indented_tail(ends_of(finished.out), 20) + indented_tail(ends_of(finished.err), 20);
  message += output.empty() ? "It printed nothing.\n" : "end of its output:\n" + output;
  if (!log.empty()) {
    message += fmt::format("log: {}", log.string());
  }
  return OperationError(trim(message) + sandbox_hint(command),
                        cause_in(ends_of(finished.out) + ends_of(finished.err)));
}

}  // namespace ablab
