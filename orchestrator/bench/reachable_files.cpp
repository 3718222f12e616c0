#include "bench/reachable_files.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "exec/libraries.hpp"

namespace ablab {
namespace {

bool is_own(const fs::path& file, const Variant& variant) {
  return is_inside(file, variant.folder()) || is_inside(file, variant.source);
}

/// Throws Refusal if the program loads another copy of one of the variant's libraries. This happens
/// when a build folder was copied, because the RPATH still names the original folder.
void refuse_foreign_library(const Variant& variant, const NamedFiles& own, const std::string& name,
                            const fs::path& loaded, const Cache& cache) {
  for (const auto& file : own) {
    if (file.second.filename() == name && is_inside(file.second, variant.folder()) &&
        cache.digest(file.second) != cache.digest(loaded)) {
      throw Refusal(fmt::format(
          "'{}' has its own {}, but would load {}. Set LD_LIBRARY_PATH to {} in the side's env.",
          variant.arm.name, name, loaded.string(), file.second.parent_path().string()));
    }
  }
}

}  // namespace

NamedFiles own_files(const Variant& variant) {
  if (!variant.build) {
    return files_below(variant.folder(), "");
  }
  NamedFiles files;
  for (const auto& product : variant.build->stamp().products) {
    files[fs::path(product.first).lexically_relative(variant.folder()).string()] = product.first;
  }
  return files;
}

void add_outside_code(NamedFiles& files, const Variant& variant, const fs::path& program,
                      const Command& launch, const Cache& cache) {
  if (!is_own(program, variant)) {
    files["the program"] = program;
  }
  for (const auto& [name, path] : linked_libraries(program, launch)) {
    if (!path.empty() && !is_inside(fs::canonical(path), fs::canonical(variant.folder()))) {
      refuse_foreign_library(variant, files, name, path, cache);
      files[name] = path;
    }
  }
}

void add_named_code(NamedFiles& files, const Variant& variant, const Strings& words) {
  for (const std::string& word : words) {
    const bool is_code = !search(word, R"(\A/.*\.(sh|py|js|rb|pl|lua|jar|so)\z)").empty();
    const auto file = is_code ? fs::path(word) : find_program(word, variant.environment);
    if (std::error_code absent; file && file->is_absolute() && fs::is_regular_file(*file, absent) &&
                                !is_own(*file, variant)) {
      files[file->filename().string()] = *file;
    }
  }
}

}  // namespace ablab
