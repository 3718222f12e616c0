#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace ablab {

namespace fs = std::filesystem;

/// Owns a file descriptor.
class Descriptor {
public:
  explicit Descriptor(int number = -1) : m_number(number) {}
  Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(m_number, other.m_number);
    return *this;
  }
  ~Descriptor();

  int number() const { return m_number; }

private:
  int m_number;
};

/// Throws an OperationError that adds errno's text to `what`.
[[noreturn]] void throw_system_error(const std::string& what);

/// Returns nothing if the file cannot be read. Reading stops soon after `max_bytes`.
std::optional<std::string> try_read_file(const fs::path& file, size_t max_bytes = SIZE_MAX);
/// Whether the file is an object file, a library or an executable.
bool is_compiled(const fs::path& file);
std::string read_file(const fs::path& file);
/// Whether a write must have reached the disk when it returns, so that it outlasts a power cut.
enum class Durable { no, yes };

/// Replaces the file atomically, so readers never see a part of it. Creates its folder if needed.
void write_file(const fs::path& file, std::string_view content, Durable durable = Durable::no);
void append_file(const fs::path& file, std::string_view content, Durable durable = Durable::no);
/// Waits until a file, or a folder's list of names, is on the disk.
void flush_to_disk(const fs::path& path);
/// Flushes the whole file system that holds `path`, which is quicker than flushing many files.
void flush_file_system(const fs::path& path);

/// A string that changes whenever the file is written, replaced or removed, even if its
/// modification time is set back.
std::string file_stamp(const fs::path& file);
/// Sets the modification time of everything below `folder`, in seconds since 1970.
void set_file_times(const fs::path& folder, int64_t time_s);
/// Keeps other users out of the folder, and so from all that is in it.
void make_private(const fs::path& folder);
/// Seconds since the file last changed in any way.
double file_age_s(const fs::path& file);
/// Bytes in the regular files at or below `path`.
uint64_t disk_usage(const fs::path& path);
/// Throws OperationError if the disk is nearly full. Child processes then fail in misleading ways,
/// or seem to succeed: CMake treats a test that it cannot compile as a missing feature.
void expect_room(const fs::path& folder);

/// Files, keyed by a name that is the same in every arm, such as a relative path.
using NamedFiles = std::map<std::string, fs::path>;
/// The regular files at or below `folder`, named by `prefix` and their relative path.
NamedFiles files_below(const fs::path& folder, const std::string& prefix);

/// Whether `path` is `folder` or lies below it. Symbolic links are not resolved.
bool is_inside(const fs::path& path, const fs::path& folder);

/// A new, empty folder inside `parent`, removed with its content by the destructor.
class ScratchFolder {
public:
  explicit ScratchFolder(const fs::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return m_path; }

private:
  fs::path m_path;
};

}  // namespace ablab
