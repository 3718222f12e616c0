#include "platform/strays.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

uint64_t pipe_id(int descriptor) {
  struct stat status {};
  fstat(descriptor, &status);
  return status.st_ino;
}

std::vector<int> find_strays(int group, uint64_t pipe) {
  const fs::path name = fmt::format("pipe:[{}]", pipe);
  std::vector<int> strays;
  for (std::error_code gone; const auto& entry : fs::directory_iterator("/proc", gone)) {
    const std::string id = entry.path().filename().string();
    if (is_digits(id) && fs::read_symlink(entry.path() / "fd/2", gone) == name) {
      if (const int own = getpgid(std::stoi(id)); own >= 0 && own != group) {
        strays.push_back(std::stoi(id));
      }
    }
  }
  return strays;
}

void kill_strays(int group, uint64_t pipe) {
  for (const int stray : find_strays(group, pipe)) {
    kill(stray, SIGKILL);
  }
}

}  // namespace ablab
