#pragma once

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

/// Finds the files that a launch does not leave as the next one needs them: those that were there
/// before it, and that it has removed, or has both read and changed. A file that it only writes,
/// or rewrites with the same content, is not among them.
class ConsumedFiles {
public:
  /// Call it before each access, with the flags by which open() would ask for the same.
  void note(const std::string& path, uint64_t flags);
  /// By path, whether the file has grown.
  std::map<std::string, bool> list() const;

private:
  struct Version {
    bool exists = false;
    /// These are zero for all but regular files.
    uintmax_t bytes = 0;
    fs::file_time_type written;

    bool operator==(const Version&) const = default;
  };

  struct File {
    Version first;
    /// Of the first version, if it was read and then was about to be written.
    std::string digest;
    /// Whether the first version may have been read.
    bool is_read = false;
    bool is_written = false;
    bool is_replaced = false;
    bool is_output = false;
  };

  static Version version_of(const std::string& path);

  std::map<std::string, File> m_files;
};

}  // namespace ablab
