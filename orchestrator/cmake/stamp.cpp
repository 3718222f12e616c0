#include "cmake/stamp.hpp"

#include "record/json.hpp"

namespace ablab::cmake {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stamp, toolchain, worktree, unused_options, inputs,
                                   built_targets, products)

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

FileStamps stamp_products(const fs::path& build_folder) {
  const std::string bookkeeping =
      R"(\A(CMakeFiles|Testing|CMakeCache\.txt|compile_commands\.json|DartConfiguration\.tcl|)"
      R"(\.ninja_.*|.*\.(cmake|ninja))\z)";
  FileStamps products;
  for (auto entry = fs::recursive_directory_iterator(build_folder); entry != end(entry); ++entry) {
    if (!search(entry->path().filename().string(), bookkeeping).empty()) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      products[entry->path().string()] = file_stamp(entry->path());
    }
  }
  return products;
}

}  // namespace ablab::cmake
