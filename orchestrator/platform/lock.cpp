#include "platform/lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/units.hpp"
#include "platform/system.hpp"

namespace ablab {

namespace {

/// Describes the lock's holder, as in " (process 12, 'ablab run e.yaml', started 3 min ago)". Empty
/// if the holder cannot be seen.
std::string describe_holder(const Descriptor& file) {
  struct stat status {};
  fstat(file.number(), &status);
  const Strings holder =
      search(try_read_file("/proc/locks").value_or(""),
             fmt::format(R"(^\d+: FLOCK +\w+ +\w+ +(\d+) \S+:{} )", status.st_ino));
  const fs::path process = fs::path("/proc") / (holder.empty() ? "0" : holder[1]);
  const Strings argv = split(try_read_file(process / "cmdline").value_or(""), '\0');
  const Strings started =
      search(try_read_file(process / "stat").value_or(""), R"(.*\) (?:\S+ ){19}(\d+))");
  if (argv.empty() || started.empty()) {
    return {};
  }
  // The holder's options are left out, as they may contain a secret.
  const Strings words(argv.begin(), std::ranges::find_if(argv, [](const std::string& word) {
                        return word.starts_with('-');
                      }));
  const double age_s =
      std::stod(read_file("/proc/uptime")) - std::stod(started[1]) / clock_ticks_per_s();
  return fmt::format(" (process {}, {}, started {} ago)", holder[1], shell_words(words),
                     format_duration(age_s));
}

Descriptor lock(const fs::path& path, int mode, const char* place, Observer& observer) {
  Descriptor held(open(path.c_str(), mode | O_CLOEXEC, 0666));
  const double start_s = now_s();
  for (bool told = false; held.number() < 0 || flock(held.number(), LOCK_EX | LOCK_NB) != 0;
       told = true) {
    if (errno != EWOULDBLOCK) {
      throw_system_error(fmt::format(
          "cannot lock {} (ABLAB_LOCK and XDG_CACHE_HOME name other places)", path.string()));
    }
    if (!told) {
      observer.note(
          fmt::format("waiting for another ablab {} to finish{}", place, describe_holder(held)));
    }
    observer.progress(fmt::format("waited {} so far", format_duration(now_s() - start_s)),
                      std::nullopt);
    sleep_s(0.2);
  }
  return held;
}

}  // namespace

CacheLock::CacheLock(const fs::path& cache, Observer& observer) {
  fs::create_directories(cache);
  // The cache holds copies of private repositories and of uncommitted files.
  make_private(cache);
  // The lock file is opened for writing, as NFS requires that for an exclusive lock.
  m_file = lock(cache / "lock", O_RDWR | O_CREAT, "with this cache", observer);
}

MachineLock::MachineLock(const fs::path& cache, Observer& observer) : m_cache(cache, observer) {
  // All users must share one lock, so the path ignores TMPDIR. The lock is a folder, because any
  // user can open and lock a folder.
  const std::string path = environment_value("ABLAB_LOCK").value_or("/tmp/ablab.lock");
  if (mkdir(path.c_str(), 0755) == 0) {
    chmod(path.c_str(), 0755);
  }
  m_machine = lock(path, O_RDONLY, "on this machine", observer);
}

}  // namespace ablab
