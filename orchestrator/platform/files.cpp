#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <set>

#include "base/error.hpp"

namespace ablab {
namespace {

void write_with(const fs::path& file, std::string_view content, int mode) {
  fs::create_directories(fs::absolute(file).parent_path());
  const Descriptor out(open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666));
  do {
    const ssize_t written =
        out.number() < 0 ? -1 : write(out.number(), content.data(), content.size());
    if (written < 0) {
      throw_system_error(fmt::format("cannot write {}", file.string()));
    }
    content.remove_prefix(static_cast<size_t>(written));
  } while (!content.empty());
}

}  // namespace

Descriptor::~Descriptor() {
  if (m_number >= 0) {
    close(m_number);
  }
}

void throw_system_error(const std::string& what) {
  const std::string reason = std::strerror(errno);
  throw OperationError(fmt::format("{}: {}", what, reason), cause_in(reason));
}

std::optional<std::string> try_read_file(const fs::path& file, size_t max_bytes) {
  const Descriptor in(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (in.number() < 0) {
    return std::nullopt;
  }
  std::string content;
  std::array<char, 16384> block{};
  ssize_t count = 0;
  while (content.size() <= max_bytes &&
         (count = read(in.number(), block.data(), block.size())) > 0) {
    content.append(block.data(), static_cast<size_t>(count));
  }
  return count >= 0 ? std::optional(std::move(content)) : std::nullopt;
}

bool is_compiled(const fs::path& file) {
  const std::string start = try_read_file(file, 8).value_or("");
  return start.starts_with("\177ELF") || start.starts_with("!<arch>");
}

std::string read_file(const fs::path& file) {
  auto content = try_read_file(file);
  if (!content) {
    throw_system_error(fmt::format("cannot read {}", file.string()));
  }
  return *content;
}

void flush_to_disk(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // Some file systems cannot flush a folder.
  if (fsync(file.number()) != 0 && errno != EINVAL) {
    throw_system_error(fmt::format("cannot write {}", path.string()));
  }
}

void flush_file_system(const fs::path& path) {
  if (syncfs(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).number()) != 0) {
    throw_system_error(fmt::format("cannot write {}", path.string()));
  }
}

void write_file(const fs::path& file, std::string_view content, Durable durable) {
  const fs::path unfinished = fmt::format("{}.{}.part", file.string(), getpid());
  try {
    write_with(unfinished, content, O_TRUNC);
    if (durable == Durable::yes) {
      flush_to_disk(unfinished);
    }
  } catch (const OperationError&) {
    unlink(unfinished.c_str());
    throw;
  }
  fs::rename(unfinished, file);
  if (durable == Durable::yes) {
    flush_to_disk(fs::absolute(file).parent_path());
  }
}

void append_file(const fs::path& file, std::string_view content, Durable durable) {
  write_with(file, content, O_APPEND);
  if (durable == Durable::yes) {
    flush_to_disk(file);
  }
}

std::string file_stamp(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) {
    return "absent";
  }
  return fmt::format("{}:{}:{}.{}:{}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

void set_file_times(const fs::path& folder, int64_t time_s) {
  const std::array<timespec, 2> times{{{time_s, 0}, {time_s, 0}}};
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    utimensat(AT_FDCWD, entry.path().c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
  }
}

void make_private(const fs::path& folder) {
  // Failure is ignored: if another user owns the folder, that user decides who may read it.
  std::error_code not_owner;
  fs::permissions(folder, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                  not_owner);
}

double file_age_s(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) {
    return 0;
  }
  const auto changed = std::chrono::seconds(status.st_ctim.tv_sec) +
                       std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch() -
                                       changed)
      .count();
}

uint64_t disk_usage(const fs::path& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (fs::is_regular_file(status)) {
    return fs::file_size(path);
  }
  uint64_t bytes = 0;
  if (fs::is_directory(status)) {
    for (const auto& entry : fs::recursive_directory_iterator(path)) {
      // Ignore errors, as a child process may rename a file during this scan.
      std::error_code gone;
      const uint64_t size = entry.is_symlink(gone) ? 0 : entry.file_size(gone);
      bytes += gone ? 0 : size;
    }
  }
  return bytes;
}

void expect_room(const fs::path& folder) {
  constexpr uint64_t k_min_bytes = uint64_t{8} << 20U;
  // Some network file systems report no size at all.
  if (const fs::space_info space = fs::space(folder);
      space.capacity > 0 && space.available < k_min_bytes) {
    throw OperationError(fmt::format("cannot work in {}: No space left on device", folder.string()),
                         OperationError::Cause::disk_full);
  }
}

NamedFiles files_below(const fs::path& folder, const std::string& prefix) {
  NamedFiles files;
  auto entry =
      fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied |
                                                   fs::directory_options::follow_directory_symlink);
  std::set<fs::path> visited{fs::canonical(folder)};
  for (; entry != end(entry); ++entry) {
    std::error_code unreadable;
    const bool loops =
        entry->is_directory(unreadable) && !visited.insert(fs::canonical(entry->path())).second;
    if (loops || entry->path().filename() == ".git") {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(unreadable)) {
      files[prefix + entry->path().lexically_relative(folder).string()] = entry->path();
    }
  }
  return files;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  fs::create_directories(parent);
  std::string name = (parent / "XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    throw_system_error(fmt::format("cannot make a folder in {}", parent.string()));
  }
  m_path = fs::canonical(name);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(m_path, ignored);
}

}  // namespace ablab
