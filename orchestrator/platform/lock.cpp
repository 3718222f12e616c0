#include "platform/lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "platform/system.hpp"

namespace ablab {

namespace {

Descriptor lock(const fs::path& path, int mode, const char* place, Observer& observer) {
  Descriptor held(open(path.c_str(), mode | O_CLOEXEC, 0666));
  for (bool told = false; held.number() < 0 || flock(held.number(), LOCK_EX | LOCK_NB) != 0;
       told = true) {
    if (errno != EWOULDBLOCK) {
      throw_system_error(fmt::format(
          "cannot lock {} (ABLAB_LOCK and XDG_CACHE_HOME name other places)", path.string()));
    }
    if (!told) {
      observer.note(fmt::format("waiting for another ablab {} to finish", place));
    }
    sleep_s(0.2);
  }
  return held;
}

}  // namespace

CacheLock::CacheLock(const fs::path& cache, Observer& observer) {
  fs::create_directories(cache);
  // A file that is open for writing, as NFS locks nothing else.
  m_file = lock(cache / "lock", O_RDWR | O_CREAT, "with this cache", observer);
}

MachineLock::MachineLock(const fs::path& cache, Observer& observer) : m_cache(cache, observer) {
  // Not TMPDIR, which differs between users. A folder, which any user can open and lock.
  const std::string path = environment_value("ABLAB_LOCK").value_or("/tmp/ablab.lock");
  if (mkdir(path.c_str(), 0755) == 0) {
    chmod(path.c_str(), 0755);
  }
  m_machine = lock(path, O_RDONLY, "on this machine", observer);
}

}  // namespace ablab
