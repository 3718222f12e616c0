#include "os/lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "os/system.hpp"

namespace ablab {

MachineLock::MachineLock(Observer& observer) {
  // Not TMPDIR, which differs between users. A folder, which any user can open and lock.
  const std::string path = environment_value("ABLAB_LOCK").value_or("/tmp/ablab.lock");
  if (mkdir(path.c_str(), 0755) == 0) {
    chmod(path.c_str(), 0755);
  }
  m_folder = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  for (bool told = false; flock(m_folder.number(), LOCK_EX | LOCK_NB) != 0; told = true) {
    if (errno != EWOULDBLOCK) {
      throw_system_error(fmt::format("cannot lock {} (ABLAB_LOCK names another place)", path));
    }
    if (!told) {
      observer.note("waiting for another ablab on this machine to finish");
    }
    sleep_s(0.2);
  }
}

}  // namespace ablab
