#include "exec/executor.hpp"

#include <fcntl.h>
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
  int in;
  int out;
  int err;

  template <typename Launcher, typename Path>
  boost::system::error_code on_exec_setup(Launcher& launcher, const Path& /*program*/,
                                          const char* const*& /*argv*/) const {
    launcher.env = environment;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (const int cpu : command.cpus) {
      CPU_SET(cpu, &cpus);
    }
    // A group and not a session: the kernel wakes an orphaned group that was left stopped.
    const bool ready = setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 &&
                       dup2(in, STDIN_FILENO) >= 0 && dup2(out, STDOUT_FILENO) >= 0 &&
                       dup2(err, STDERR_FILENO) >= 0 &&
                       (command.folder.empty() || chdir(command.folder.c_str()) == 0) &&
                       (command.cpus.empty() || sched_setaffinity(0, sizeof(cpus), &cpus) == 0);
    return {ready ? 0 : errno, boost::system::system_category()};
  }
};

class LocalExecutor : public Executor {
public:
  int spawn(const Command& command, int out, int err) const override;
};

int LocalExecutor::spawn(const Command& command, int out, int err) const {
  const std::string& name = command.argv.at(0);
  const auto program = find_program(has_text(name, "/") ? (command.folder / name).string() : name,
                                    command.environment);
  if (!program) {
    throw OperationError(fmt::format(
        "cannot run '{}': there is no such executable. Install it, or correct the path.",
        command.argv[0]));
  }

  Environment variables = command.environment;
  variables.merge(command.inherits_environment ? own_environment() : Environment{});
  Strings assignments;
  for (const auto& [variable, value] : variables) {
    assignments.push_back(fmt::format("{}={}", variable, value));
  }
  std::vector<const char*> environment;
  for (const std::string& assignment : assignments) {
    environment.push_back(assignment.c_str());
  }
  environment.push_back(nullptr);

  const Descriptor input(open(command.input.c_str(), O_RDONLY | O_CLOEXEC));
  if (input.number() < 0) {
    throw_system_error("cannot read the input " + command.input.string());
  }
  const Strings arguments(command.argv.begin() + 1, command.argv.end());
  boost::asio::io_context context;
  try {
    process::process child(context, program->string(), arguments,
                           ChildSetup{command, environment.data(), input.number(), out, err});
    const int pid = child.id();
    // Child reaps it with wait4, which alone gives CPU time and peak memory.
    child.detach();
    return pid;
  } catch (const boost::system::system_error& error) {
    throw OperationError(
        fmt::format("cannot run {}: {}. Check that it is a program for this machine.",
                    program->string(), error.code().message()));
  }
}

}  // namespace

const Executor& local_executor() {
  static const LocalExecutor k_executor;
  return k_executor;
}

}  // namespace ablab
