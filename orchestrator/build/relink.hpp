#pragma once

#include "build/build.hpp"

namespace ablab::cmake {

/// One way to place a program in memory when linking. Each object file's code and data start
/// `padding_bytes` after a 64-byte boundary.
struct Layout {
  size_t padding_bytes = 0;
};

/// Relinks a build's programs and libraries with padding before each object file, which moves the
/// code to other addresses. Nothing is recompiled. The new files overwrite the built ones, so
/// existing paths to them keep working.
class Relinker {
public:
  explicit Relinker(Build build) : m_build(std::move(build)) {}
  Relinker(const Relinker&) = delete;
  Relinker& operator=(const Relinker&) = delete;
  /// Restores the original files, and leaves the cached build reusable.
  ~Relinker();

  /// Why the file cannot be relinked in other layouts; empty if it can.
  std::string obstacle(const fs::path& file);
  /// Throws OperationError if linking fails.
  void replace(const fs::path& file, Layout layout);
  void restore();

private:
  /// The shell command that links the file to output(); empty if there is none.
  const std::string& link_command(const fs::path& file);
  ProcessResult run_shell(const std::string& command) const;
  fs::path folder() const { return m_build.root() / "relink"; }
  fs::path output() const { return folder() / "linked"; }

  Build m_build;
  std::map<fs::path, std::string> m_commands;
  std::map<fs::path, std::string> m_obstacles;
  /// Where the original of each replaced file is kept until restore().
  std::map<fs::path, fs::path> m_originals;
  std::vector<fs::path> m_ever_replaced;
};

}  // namespace ablab::cmake
