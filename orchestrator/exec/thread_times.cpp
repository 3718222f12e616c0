#include "exec/thread_times.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

std::map<std::string, ThreadTimes> read_thread_times(int pid) {
  constexpr std::string_view k_yields = "\nvoluntary_ctxt_switches:";
  std::map<std::string, ThreadTimes> threads;
  std::error_code gone;
  for (const auto& thread : fs::directory_iterator(fmt::format("/proc/{}/task", pid), gone)) {
    const Strings times = split(try_read_file(thread.path() / "schedstat").value_or(""), ' ');
    const std::string status = try_read_file(thread.path() / "status").value_or("");
    const size_t yields = status.find(k_yields);
    if (times.size() >= 2 && times[0] != "0" && yields != std::string::npos) {
      threads[thread.path().filename().string()] = {
          (std::stod(times[0]) + std::stod(times[1])) / 1e9,
          std::stoull(status.substr(yields + k_yields.size()))};
    }
  }
  return threads;
}

}  // namespace ablab
