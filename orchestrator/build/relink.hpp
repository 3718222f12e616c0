#pragma once

#include "build/build.hpp"

namespace ablab::cmake {

/// Where the code and data of each object start, counted from the last multiple of 64 bytes.
struct Layout {
  size_t padding_bytes = 0;
};

/// Links a build's programs and libraries again with padding before each object. It compiles
/// only what the link command itself does. The new files take the place of the built ones, so a
/// launch finds them however it looks.
class Relinker {
public:
  explicit Relinker(Build build) : m_build(std::move(build)) {}
  Relinker(const Relinker&) = delete;
  Relinker& operator=(const Relinker&) = delete;
  /// Leaves the build as it was, and fit to be used again.
  ~Relinker();

  /// Why linking the file again would not give the same program; empty if it would.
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
  /// Where each replaced file is kept meanwhile.
  std::map<fs::path, fs::path> m_originals;
  std::vector<fs::path> m_ever_replaced;
};

}  // namespace ablab::cmake
