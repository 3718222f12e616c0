#include "bench/own_paths.hpp"

#include "binary/elf_file.hpp"

namespace ablab {
namespace {

/// Whether the path existed when the build ended. Files that launches make or remove do not count.
bool was_built_with(const cmake::Build& build, const fs::path& path) {
  const std::string folder = (path / "").string();
  const auto holds = [&](const cmake::FileStamps& files) {
    const auto below = files.lower_bound(folder);
    return files.contains(path.string()) ||
           (below != files.end() && below->first.starts_with(folder));
  };
  return holds(build.stamp().sources) || holds(build.stamp().products);
}

/// Finds this build's copy of a program from the user's build folder, whose name is unknown.
/// For "out/bin/app", it tries "out/bin/app", then "bin/app", then "app".
std::optional<fs::path> find_built_program(const cmake::Build& build, const fs::path& path) {
  const fs::path cargo_folder = build.source() / build.request().directory / "target";
  for (std::string end = path.string(); !end.empty();
       end = replace_pattern(end, R"(\A[^/]*/?)", "")) {
    for (const fs::path& folder : {build.folder(), cargo_folder}) {
      const fs::path program = (folder / end).lexically_normal();
      if (was_built_with(build, program) && find_program(program.string())) {
        return program;
      }
    }
  }
  return std::nullopt;
}

std::optional<fs::path> in_own_cmake_folder(const cmake::Build& build, const fs::path& path) {
  for (fs::path folder = path; !build.is_in_tree() && folder.has_relative_path();
       folder = folder.parent_path()) {
    if (std::error_code absent; fs::exists(folder / "CMakeCache.txt", absent)) {
      return (build.folder() / path.lexically_relative(folder)).lexically_normal();
    }
  }
  return std::nullopt;
}

}  // namespace

std::string with_own_program(const std::string& program, const Variant& variant,
                             const fs::path& checkout) {
  const std::string lead = (variant.folder() / "").string();
  if (!variant.build || !program.starts_with(lead)) {
    return program;
  }
  const fs::path rest = program.substr(lead.size());
  if (const fs::path users = (checkout / rest).lexically_normal();
      checkout.is_absolute() && fs::exists(users.parent_path().parent_path() / "pyvenv.cfg")) {
    return users.string();
  }
  if (was_built_with(*variant.build, fs::path(program).lexically_normal())) {
    return program;
  }
  const fs::path script = (variant.source / rest).lexically_normal();
  return was_built_with(*variant.build, script) && find_program(script.string())
             ? script.string()
             : find_built_program(*variant.build, rest).value_or(program).string();
}

std::string with_own_path(const std::string& word, const Variant& variant, const fs::path& start,
                          const fs::path& users_folder) {
  // A word with neither a dot nor a slash is more likely a subcommand than a file.
  const Strings parts = search(word, R"(\A(--?[\w-]+=)?((?!-)\S*[./].*)\z)");
  if (!variant.build || parts.empty()) {
    return word;
  }
  const cmake::Build& build = *variant.build;
  const fs::path path = parts[2];
  if (path.is_absolute() || was_built_with(build, (start / path).lexically_normal())) {
    return word;
  }
  std::error_code absent;
  const fs::path users = (users_folder / path).lexically_normal();
  const bool user_has_it = !users_folder.empty() && fs::exists(users, absent);
  const bool is_program = user_has_it && fs::is_regular_file(users) && ElfFile(users).is_linked();
  if (const auto own = is_program || parts[2].starts_with("./") ? find_built_program(build, path)
                                                                : std::nullopt) {
    return parts[1] + own->string();
  }
  if (!user_has_it || is_program) {
    return word;
  }
  const auto own = in_own_cmake_folder(build, users);
  return parts[1] + (own && was_built_with(build, *own) ? *own : users).string();
}

Environment own_search_paths(const Variant& variant, const fs::path& checkout) {
  Environment variables;
  for (const auto& [name, value] : inherit(split_words(k_search_paths))) {
    Strings own;
    for (const fs::path folder : split(value, ':')) {
      if (!variant.build || !folder.is_absolute()) {
        continue;
      }
      if (const auto built = in_own_cmake_folder(*variant.build, folder)) {
        own.push_back(built->string());
      } else if (checkout.is_absolute() && is_inside(folder, checkout)) {
        own.push_back((variant.source / folder.lexically_relative(checkout)).string());
      }
    }
    if (!own.empty()) {
      variables[name] = join(own, ":");
    }
  }
  return variables;
}

Strings python_roots(const Variant& variant, const std::vector<Variant>& all) {
  const fs::path top = variant.source / variant.build.value().request().directory;
  const auto is_package = [](const fs::path& folder) { return fs::exists(folder / "__init__.py"); };
  Strings roots;
  for (const Variant& other : all) {
    for (const std::string& file : other.changed_files) {
      for (fs::path folder = (variant.source / file).parent_path(); folder != variant.source;
           folder = folder.parent_path()) {
        if (is_package(folder) && !is_package(folder.parent_path())) {
          add_unique(roots, folder.parent_path().string());
        }
      }
    }
  }
  if (fs::is_directory(top / "src") && !is_package(top / "src")) {
    add_unique(roots, (top / "src").string());
  }
  add_unique(roots, top.string());
  return roots;
}

}  // namespace ablab
