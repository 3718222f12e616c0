#include "build/stamp.hpp"

#include <fmt/format.h>

#include "record/json.hpp"

namespace ablab::cmake {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stamp, history, toolchain, unused_options, inputs, sources,
                                   built_targets, products, unrenewed)

std::optional<Stamp> read_stamp(const fs::path& file) {
  try {
    return Json::parse(try_read_file(file).value_or("")).get<Stamp>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void write_stamp(const fs::path& file, const Stamp& stamp) {
  write_file(file, dump(stamp));
}

bool are_unchanged(const FileStamps& files) {
  return std::ranges::all_of(
      files, [](const auto& file) { return file_stamp(file.first) == file.second; });
}

FileStamps stamp_sources(const fs::path& source_folder) {
  FileStamps sources;
  for (const auto& file :
       fs::exists(source_folder) ? files_below(source_folder, "") : NamedFiles{}) {
    sources[file.second.string()] = file_stamp(file.second);
  }
  return sources;
}

FileStamps stamp_products(const fs::path& build_folder) {
  const std::string bookkeeping =
      R"((\A|/)(CMakeFiles|Testing|CMakeCache\.txt|compile_commands\.json|DartConfiguration\.tcl|)"
      R"(\.ninja_[^/]*|[^/]*\.(cmake|ninja|d))(/|\z))";
  FileStamps products;
  for (const auto& [name, path] : files_below(build_folder, "")) {
    if (search(name, bookkeeping).empty()) {
      products[path.string()] = file_stamp(path);
    }
  }
  return products;
}

std::set<std::string> files_named_by_flags(const Target& target, const Environment& environment) {
  Strings flags = target.link_flags;
  for (const auto& group : target.compile_flags) {
    append(flags, group.second);
  }
  Strings library_folders =
      split(environment.contains("LIBRARY_PATH") ? environment.at("LIBRARY_PATH") : "", ':');
  std::set<std::string> files;
  for (const std::string& flag : flags) {
    const Strings path =
        flag.starts_with("-D") || has_text(flag, "rpath") || has_text(flag, "prefix-map")
            ? Strings{}
            : search(flag, R"((?:\A|[=,@])(/[^,]*))");
    if (flag.starts_with("-L")) {
      library_folders.push_back(flag.substr(2));
    } else if (!path.empty()) {
      files.insert(path[1]);
      if (flag.starts_with("-fprofile") && fs::is_directory(path[1])) {
        for (const auto& entry : fs::recursive_directory_iterator(path[1])) {
          files.insert(entry.path().string());
        }
      }
    }
  }
  for (const std::string& flag : target.link_flags) {
    for (const std::string& folder : flag.starts_with("-l") ? library_folders : Strings{}) {
      for (const char* ending : {".a", ".so"}) {
        files.insert(fmt::format("{}/lib{}{}", folder, flag.substr(2), ending));
      }
    }
  }
  return files;
}

}  // namespace ablab::cmake
