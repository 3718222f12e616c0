#pragma once

#include <vector>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

/// Where SandboxRules::home and SandboxRules::libraries are seen.
constexpr const char* k_sandbox_home = "/run/home";
constexpr const char* k_sandbox_libraries = "/run/ablab";

/// What a sandboxed command may use besides the system's folders, which it can read. Of the paths
/// that hold a file, the longest decides. Those that do not exist are passed over.
struct SandboxRules {
  /// The real path of each, as it was before the code could put a link in its way.
  std::map<fs::path, fs::path> readable;
  std::vector<fs::path> writable;
  std::vector<fs::path> hidden;
  /// All links below it are the code's own work, even those that it finds there.
  fs::path cache;
  /// The folder of the arm's build.
  fs::path tree;
  /// Holds the libraries that ablab preloads.
  fs::path libraries;
  /// Stands in for the home folder. If empty, a new one lasts as long as the command.
  fs::path home;
  bool has_network = false;

  void show(const fs::path& path);
  /// The same for a folder of programs, with the libraries of the package that it belongs to.
  void show_programs(const fs::path& folder);
  /// The same as show(), or as show_programs() for a `bin` folder or a file in one.
  void show_with_package(const fs::path& path);
};

/// The files that the rules let a command see.
class SandboxView {
public:
  explicit SandboxView(SandboxRules rules);

  /// The options that make bubblewrap set it up.
  Strings mount_options() const;
  bool shows(const fs::path& real_path) const { return access_to(real_path) != Access::none; }
  /// Removes and returns the links by which the command could lead ablab, which sees all, to read
  /// or write what the command cannot.
  std::vector<fs::path> remove_escaping_links() const;

private:
  enum class Access { none, read, write };
  /// By path, where it leads.
  using Links = std::map<fs::path, fs::path>;

  Access access_to(const fs::path& path) const;
  bool is_harmless(const fs::path& target, const fs::path& folder) const;

  SandboxRules m_rules;
  /// A folder sorts before all that it holds, which is the order of mounting.
  std::map<fs::path, Access> m_mounts;
  /// Those through which the rules name a path, and which would not be seen inside.
  Links m_links;
  /// Those that the user has in a writable folder.
  Links m_users_links;
};

}  // namespace ablab
