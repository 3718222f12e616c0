#include "build/cargo.hpp"

namespace ablab::cmake {

Environment cargo_environment(const fs::path& source, const fs::path& folder) {
  std::vector<fs::path> homes{
      environment_value("CARGO_HOME").value_or(environment_value("HOME").value_or("") + "/.cargo")};
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    homes.push_back(above / ".cargo");
  }
  for (const fs::path& home : homes) {
    const std::string text = try_read_file(home / "config.toml").value_or("") +
                             try_read_file(home / "config").value_or("");
    for (const Strings& setting : search_all(text, R"((?:target|build)-dir\s*=\s*["']([^"']*))")) {
      if (setting[1].starts_with('{') || !is_inside(home.parent_path() / setting[1], source)) {
        const std::string own = (folder / "target").string();
        return {{"CARGO_TARGET_DIR", own}, {"CARGO_BUILD_BUILD_DIR", own}};
      }
    }
  }
  return {};
}

}  // namespace ablab::cmake
