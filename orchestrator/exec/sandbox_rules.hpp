#pragma once

#include <vector>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

/// The paths at which SandboxRules::home and SandboxRules::libraries appear inside the sandbox.
constexpr const char* k_sandbox_home = "/run/home";
constexpr const char* k_sandbox_libraries = "/run/ablab";

/// The paths that a sandboxed command may use, besides the system's read-only folders. For nested
/// paths, the rule of the innermost applies. Paths that do not exist are ignored.
struct SandboxRules {
  /// Maps each readable path to its real path, resolved before untrusted code could plant a link.
  std::map<fs::path, fs::path> readable;
  std::vector<fs::path> writable;
  std::vector<fs::path> hidden;
  /// ablab's cache. Symbolic links in it are never trusted, as an earlier command may have made
  /// them.
  fs::path cache;
  /// The folder of the arm's build.
  fs::path tree;
  /// Holds the libraries that ablab preloads.
  fs::path libraries;
  /// Stands in for the home folder. An arm's launches share one, to keep the GPU driver's shader
  /// cache. If empty, the command gets a temporary one.
  fs::path home;
  bool has_network = false;

  /// Makes the path readable.
  void show(const fs::path& path);
  /// Like show(). For a `bin` folder, it also shows the libraries and headers beside that folder.
  void show_programs(const fs::path& folder);
  /// Like show(). For a path such as /x/bin or /x/bin/tool, it also shows /x/lib, /x/include etc.
  void show_with_package(const fs::path& path);
};

/// The files that the rules let a command see.
class SandboxView {
public:
  explicit SandboxView(SandboxRules rules);

  /// The bubblewrap options that set up this view.
  Strings mount_options() const;
  bool shows(const fs::path& real_path) const { return access_to(real_path) != Access::none; }
  /// Removes and returns the symbolic links that could trick ablab, which is not confined, into
  /// reading or writing files that the command itself cannot.
  std::vector<fs::path> remove_escaping_links() const;

private:
  enum class Access { none, read, write };
  /// Maps the path of each symbolic link to its target.
  using Links = std::map<fs::path, fs::path>;

  Access access_to(const fs::path& path) const;
  bool is_harmless(const fs::path& target, const fs::path& folder) const;

  SandboxRules m_rules;
  /// A folder sorts before its contents, which is the order in which they must be mounted.
  std::map<fs::path, Access> m_mounts;
  /// Symbolic links in the rules' paths, which must be recreated inside the sandbox.
  Links m_links;
  /// Symbolic links that the user already had in a writable folder. They are never removed.
  Links m_users_links;
};

}  // namespace ablab
