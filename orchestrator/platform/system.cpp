#include "platform/system.hpp"

#include <fmt/chrono.h>
#include <pwd.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "platform/files.hpp"
#include "platform/signals.hpp"

namespace ablab {

double now_s() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string utc_now(const char* format) {
  return fmt::format(fmt::runtime(fmt::format("{{:{}}}", format)), fmt::gmtime(std::time(nullptr)));
}

void sleep_s(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  throw_if_interrupted();
}

std::optional<std::string> environment_value(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

Environment inherit(const Strings& names) {
  Environment environment;
  for (const std::string& name : names) {
    if (const auto value = environment_value(name)) {
      environment[name] = *value;
    }
  }
  return environment;
}

std::optional<fs::path> find_program(const std::string& name, Environment environment) {
  environment.try_emplace("PATH", environment_value("PATH").value_or("/usr/bin:/bin"));
  const Strings folders = has_text(name, "/") ? Strings{"."} : split(environment["PATH"], ':');
  for (const std::string& folder : folders) {
    const fs::path candidate = fs::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

std::vector<int> allowed_cpus() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof(set), &set) != 0) {
    throw_system_error("cannot list the CPUs");
  }
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &set)) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

double own_cpu_s() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    seconds += static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
               static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
  }
  return seconds;
}

double clock_ticks_per_s() {
  return static_cast<double>(sysconf(_SC_CLK_TCK));
}

int own_process_id() {
  return getpid();
}

fs::path own_program() {
  return fs::read_symlink("/proc/self/exe");
}

Environment own_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    environment.emplace(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  }
  return environment;
}

PrivateNames own_private_names() {
  utsname names{};
  uname(&names);
  const std::string host = names.nodename;
  const auto variable = [](const char* name) { return environment_value(name).value_or(""); };
  PrivateNames own{{variable("USER"), variable("LOGNAME"), variable("SUDO_USER")},
                   {replace_pattern(variable("HOME"), "/+$", "")},
                   {host, variable("HOSTNAME"), host.substr(0, host.find('.'))}};
  if (const passwd* account = getpwuid(geteuid())) {
    own.users.emplace_back(account->pw_name);
    own.homes.emplace_back(account->pw_dir);
  }
  return own;
}

Kernel kernel() {
  utsname names{};
  uname(&names);
  return {names.release, names.machine};
}

std::optional<size_t> terminal_width(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || environment_value("TERM") == "dumb") {
    return std::nullopt;
  }
  return size.ws_col > 0 ? size.ws_col : 80;
}

size_t terminal_height(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

}  // namespace ablab
