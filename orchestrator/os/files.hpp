#pragma once

#include <cstdint>
#include <filesystem>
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

/// Throws a StepError that adds errno's text to `what`.
[[noreturn]] void throw_system_error(const std::string& what);

std::optional<std::string> try_read_file(const fs::path& file);
std::string read_file(const fs::path& file);
/// Readers see the old content or the new, never a part. Makes the folder if need be.
void write_file(const fs::path& file, std::string_view content);
void append_file(const fs::path& file, std::string_view content);

/// Changes whenever the file is written, replaced or removed, even if its date is set back.
std::string file_stamp(const fs::path& file);
/// Seconds since the file last changed in any way.
double file_age_s(const fs::path& file);
/// Bytes in the regular files at or below `path`.
uint64_t disk_usage(const fs::path& path);
/// Compares the paths as written.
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
