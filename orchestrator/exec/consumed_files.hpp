#pragma once

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

/// Finds the input files that a launch uses up: files that existed before it, and that it removed,
/// or both read and changed. A file that it only writes, or rewrites with the same content, does
/// not count.
class ConsumedFiles {
public:
  /// Call this before each file access, with the open() flags that describe the access.
  void note(const std::string& path, uint64_t flags);
  /// Maps the path of each consumed file to whether the file has grown.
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
    /// The digest of the first version. It is taken just before the first write, if that version
    /// may be read.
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
