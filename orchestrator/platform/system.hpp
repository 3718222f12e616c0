#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace ablab {

using Environment = std::map<std::string, std::string>;

/// Seconds on the monotonic clock.
double now_s();
/// The current time in UTC, in a strftime format.
std::string utc_now(const char* format);
/// Throws Interrupted if the user asks to stop meanwhile.
void sleep_s(double seconds);

/// Nothing if the variable is unset or empty.
std::optional<std::string> environment_value(const std::string& name);
Environment own_environment();
/// The named variables that are set in ablab's own environment.
Environment inherit(const Strings& names);
/// Finds a program as a shell would. It uses the PATH of `environment` if set, or else ablab's own.
std::optional<std::filesystem::path> find_program(const std::string& name,
                                                  Environment environment = {});

/// The CPUs that ablab may use.
std::vector<int> allowed_cpus();
/// CPU time of ablab and of the children that it has reaped.
double own_cpu_s();
double clock_ticks_per_s();
int own_process_id();

/// The path of the running ablab.
std::filesystem::path own_program();

/// Every form of the user's name, home folder and host name.
struct PrivateNames {
  Strings users;
  Strings homes;
  Strings hosts;
};
PrivateNames own_private_names();

struct Kernel {
  std::string release;
  std::string architecture;
};
Kernel kernel();

/// The width of the terminal on this descriptor; nothing if it is not one.
std::optional<size_t> terminal_width(int descriptor);
/// The height in lines of the terminal on this descriptor.
size_t terminal_height(int descriptor);

}  // namespace ablab
