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
  std::vector<fs::path> readable;
  std::vector<fs::path> writable;
  std::vector<fs::path> hidden;
  /// ablab goes on to use the files below this folder, so no link may be left there that would
  /// lead it elsewhere.
  fs::path cache;
  /// Holds the libraries that ablab preloads.
  fs::path libraries;
  /// Stands in for the home folder. If empty, a new one lasts as long as the command.
  fs::path home;
  bool has_network = false;

  /// Makes a folder of programs readable, with the libraries of the package that it belongs to.
  void show_programs(const fs::path& folder);
};

/// The files that the rules let a command see.
class SandboxView {
public:
  explicit SandboxView(SandboxRules rules);

  /// The options that make bubblewrap set it up.
  Strings mount_options() const;
  /// Removes the links below the writable folders in the cache that lead out of their folder,
  /// unless they lead to a file that can be read inside anyway.
  void remove_escaping_links() const;

private:
  enum class Access { none, read, write };

  Access access_to(const fs::path& path) const;

  SandboxRules m_rules;
  /// A folder sorts before all that it holds, which is the order of mounting.
  std::map<fs::path, Access> m_mounts;
  /// The real paths of those that the rules name through a link which cannot be seen inside.
  std::map<fs::path, fs::path> m_links;
};

}  // namespace ablab
