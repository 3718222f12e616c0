#pragma once

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

/// Finds the input files that a launch consumes. An existing file is consumed if the launch removes
/// it. It is also consumed if the launch both reads and changes it.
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
    /// The digest of the original content, taken just before the first write. It is skipped if the
    /// launch truncates the file without having read it.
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
