#include "exec/consumed_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/hash.hpp"

namespace ablab {
namespace {

std::string digest_if_readable(const std::string& path) {
  return access(path.c_str(), R_OK) == 0 ? hash_file(path) : "";
}

}  // namespace

ConsumedFiles::Version ConsumedFiles::version_of(const std::string& path) {
  std::error_code gone;
  const fs::file_status status = fs::status(path, gone);
  return fs::is_regular_file(status)
             ? Version{true, fs::file_size(path, gone), fs::last_write_time(path, gone)}
             : Version{fs::exists(status)};
}

void ConsumedFiles::note(const std::string& path, uint64_t flags) {
  if ((flags & O_PATH) != 0) {
    return;
  }
  if (!m_files.contains(path)) {
    m_files[path].first = version_of(path);
  }
  File& file = m_files[path];
  file.is_replaced |= (flags & O_TRUNC) != 0;
  file.is_read |= (flags & O_WRONLY) == 0 && !file.is_replaced;
  file.is_output |= (flags & O_CREAT) != 0 && !file.is_read;
  const bool writes = (flags & (O_WRONLY | O_RDWR)) != 0;
  if (writes && !std::exchange(file.is_written, true) && (file.is_read || !file.is_replaced) &&
      file.first.bytes > 0) {
    file.digest = digest_if_readable(path);
  }
}

std::map<std::string, bool> ConsumedFiles::list() const {
  std::map<std::string, bool> consumed;
  for (const auto& [path, file] : m_files) {
    const Version now = version_of(path);
    if (!file.first.exists || now == file.first) {
      continue;
    }
    // Do not rely on `is_written` here: the trace misses writes through a hard link, and late ones.
    const bool is_changed =
        file.is_read && (now.bytes != file.first.bytes ||
                         (now.bytes > 0 && file.digest != digest_if_readable(path)));
    if (is_changed || (!now.exists && file.is_written && !file.is_output)) {
      consumed[path] = now.bytes > file.first.bytes;
    }
  }
  return consumed;
}

}  // namespace ablab
