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
          std::stod(times[0]) / 1e9, std::stod(times[1]) / 1e9,
          std::stoull(status.substr(yields + k_yields.size()))};
    }
  }
  return threads;
}

bool is_reading_clock(int pid) {
  const auto read = [&](const std::string& name) {
    return try_read_file(fmt::format("/proc/{}/{}", pid, name)).value_or("");
  };
  // Outside a system call, the line holds -1, the stack pointer and the program counter.
  if (const Strings state = split_words(read("syscall")); state.size() == 3) {
    const std::string maps = read("maps");
    const size_t name = maps.rfind("[vdso]");
    const size_t line = name == std::string::npos ? name : maps.rfind('\n', name) + 1;
    const auto address = [](const std::string& text) { return std::stoull(text, nullptr, 16); };
    return line != std::string::npos && address(state[2]) >= address(maps.substr(line)) &&
           address(state[2]) < address(maps.substr(maps.find('-', line) + 1));
  }
  return std::ranges::any_of(split_words(read(fmt::format("task/{}/children", pid))),
                             [](const std::string& id) { return is_reading_clock(std::stoi(id)); });
}

}  // namespace ablab
