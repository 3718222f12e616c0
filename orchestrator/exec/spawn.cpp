#include "exec/spawn.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/process/v2/process.hpp>
#include <csignal>

#include "base/error.hpp"

namespace ablab {
namespace {

namespace process = boost::process::v2;

/// Runs between fork and exec.
struct ChildSetup {
  const Command& command;
  const char* const* environment;
  const std::array<int, 3>& streams;
  const std::function<bool()>& after_fork;

  template <typename Launcher, typename Path>
  boost::system::error_code on_exec_setup(Launcher& launcher, const Path& /*program*/,
                                          const char* const*& /*argv*/) const {
    launcher.env = environment;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (const int cpu : command.cpus) {
      CPU_SET(cpu, &cpus);
    }
    // The child gets its own process group, but stays in ablab's session. If ablab dies while the
    // group is paused, the kernel then sends the group SIGHUP and SIGCONT.
    const bool ready =
        (!after_fork || after_fork()) && setpgid(0, 0) == 0 &&
        prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && dup2(streams[0], STDIN_FILENO) >= 0 &&
        dup2(streams[1], STDOUT_FILENO) >= 0 && dup2(streams[2], STDERR_FILENO) >= 0 &&
        (command.folder.empty() || chdir(command.folder.c_str()) == 0) &&
        (command.cpus.empty() || sched_setaffinity(0, sizeof(cpus), &cpus) == 0);
    return {ready ? 0 : errno, boost::system::system_category()};
  }
};

}  // namespace

int spawn(const Command& command, const std::array<int, 3>& streams,
          const std::function<bool()>& after_fork) {
  const std::string& name = command.argv.at(0);
  const auto program = find_program(has_text(name, "/") ? (command.folder / name).string() : name,
                                    command.environment);
  if (!program) {
    throw OperationError(fmt::format(
        "cannot run '{}': there is no such executable. Install it, or correct the path.",
        command.argv[0]));
  }

  Environment variables = command.environment;
  if (command.inherits_environment && !command.sandbox) {
    for (const auto& [variable, value] : inherit(split_words(k_search_paths))) {
      variables[variable] += (variables[variable].empty() ? "" : ":") + value;
    }
    variables.merge(own_environment());
  }
  Strings assignments;
  for (const auto& [variable, value] : variables) {
    assignments.push_back(fmt::format("{}={}", variable, value));
  }
  std::vector<const char*> environment;
  for (const std::string& assignment : assignments) {
    environment.push_back(assignment.c_str());
  }
  environment.push_back(nullptr);

  const Strings arguments(command.argv.begin() + 1, command.argv.end());
  boost::asio::io_context context;
  try {
    process::process child(context, program->string(), arguments,
                           ChildSetup{command, environment.data(), streams, after_fork});
    const int pid = child.id();
    // The Child class reaps the process with wait4, which also gives CPU time and peak memory.
    child.detach();
    return pid;
  } catch (const boost::system::system_error& error) {
    throw OperationError(
        fmt::format("cannot run {}: {}. Check that it is a program for this machine.{}",
                    program->string(), error.code().message(), sandbox_hint(command)));
  }
}

std::string sandbox_hint(const Command& command) {
  return !command.sandbox ? ""
                          : "\nIt ran in the sandbox. If it needs files of yours, list them in "
                            "sandbox.read; if a build must download, set sandbox.network.";
}

}  // namespace ablab
