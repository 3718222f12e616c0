#include "build/build_system.hpp"

namespace ablab {

std::optional<BuildSystem> detect_build_system(const Strings& files, const std::string& directory) {
  const Strings make{"make", "-j{jobs}"};
  const std::vector<std::pair<std::string, Commands>> systems{
      {"CMakeLists.txt", {}},
      {"Cargo.toml", {{"cargo", "build", "--release"}}},
      {"meson.build",
       {{"meson", "setup", "--buildtype=release", "build"}, {"meson", "compile", "-C", "build"}}},
      {"GNUmakefile", {make}},
      {"Makefile", {make}},
      {"makefile", {make}},
      {"configure", {{"./configure"}, make}},
      {"go.mod", {{"go", "build", "-trimpath", "./..."}}},
      {"pyproject.toml", {k_no_build}},
      {"setup.py", {k_no_build}}};
  // found[depth][folder] is the index in `systems` of that folder's preferred build file.
  std::map<ptrdiff_t, std::map<std::string, size_t>> found;
  for (const std::filesystem::path path : files) {
    const auto system = std::ranges::find(systems, path.filename().string(),
                                          [](const auto& one) { return one.first; });
    if (system != systems.end() &&
        (directory.empty() || path.string().starts_with(directory + "/"))) {
      const auto rank = static_cast<size_t>(system - systems.begin());
      size_t& best = found[std::distance(path.begin(), path.end())]
                         .try_emplace(path.parent_path().string(), rank)
                         .first->second;
      best = std::min(best, rank);
    }
  }
  if (found.empty() || found.begin()->second.size() > 1) {
    return std::nullopt;
  }
  const auto& [folder, rank] = *found.begin()->second.begin();
  return BuildSystem{folder, systems[rank].second};
}

}  // namespace ablab
