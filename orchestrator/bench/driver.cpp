#include "bench/driver.hpp"

#include <fmt/format.h>

#include <set>

namespace ablab {

Environment launch_environment(const ArmSpec& arm) {
  Environment environment = arm.env;
  environment.merge(inherit({"PATH", "HOME"}));
  return environment;
}

Strings declared_settings(const Strings& arguments, const ArmSpec& arm) {
  Strings settings = arguments;
  for (const auto& [name, value] : arm.env) {
    settings.push_back(fmt::format("environment {}={}", name, value));
  }
  return settings;
}

LoadedFiles files_below(const fs::path& folder, const std::string& prefix) {
  LoadedFiles files;
  auto entry =
      fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied |
                                                   fs::directory_options::follow_directory_symlink);
  std::set<fs::path> visited{fs::canonical(folder)};
  for (; entry != end(entry); ++entry) {
    std::error_code unreadable;
    const bool loops =
        entry->is_directory(unreadable) && !visited.insert(fs::canonical(entry->path())).second;
    if (loops || entry->path().filename() == ".git") {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(unreadable)) {
      files[prefix + entry->path().lexically_relative(folder).string()] = entry->path();
    }
  }
  return files;
}

}  // namespace ablab
