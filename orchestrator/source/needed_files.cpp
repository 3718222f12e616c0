#include "source/needed_files.hpp"

#include <set>

namespace ablab {
namespace {

/// An untracked file that enters a build is stored with the result, so its size is limited.
constexpr uint64_t k_max_untracked_bytes = uint64_t{16} << 20U;

/// Extensions that may be omitted when a file is mentioned: "foo.o" or "foo" can stand for foo.c.
const Strings k_source_endings = split_words(
    ".c .cc .cpp .cxx .h .hpp .cu .cuh .S .s .m .mm .cl .comp .glsl .rs .go .py .cmake");

/// The files that a build tool looks for when it is given only a folder.
const Strings k_index_files =
    split_words("CMakeLists.txt meson.build Makefile Cargo.toml mod.rs lib.rs main.rs __init__.py");

/// Rejects large files, and compiled files, which the build might use instead of recompiling.
bool can_be_input(const fs::path& file) {
  return fs::is_symlink(file) ||
         (fs::is_regular_file(file) && fs::file_size(file) <= k_max_untracked_bytes &&
          !is_compiled(file));
}

std::set<fs::path> tracked_folders(const git::LocalRepository& checkout) {
  std::set<fs::path> folders{""};
  for (const std::string& folder :
       checkout.list(split_words("ls-tree -z -r -d --name-only HEAD"))) {
    folders.insert(folder);
  }
  return folders;
}

/// Strips comments, because a file that only a comment mentions is not needed.
std::string without_comments(const std::string& code) {
  return replace_pattern(code, R"(/\*\s(?s:.{0,4000}?)\*/|(?<!\S)(?://|#\s)[^\n]*|^\s*\*\s[^\n]*)",
                         "");
}

}  // namespace

bool is_source(const fs::path& file) {
  return contains(k_source_endings, file.extension()) || contains(k_index_files, file.filename());
}

std::string code_added_by(const std::string& diff) {
  const std::string without_prose = replace_pattern(
      diff,
      R"re(^\+\+\+ (?![^\n]*CMakeLists)[^\n]*(?:README[^/\n]*|\.(?:md|rst|txt|\w*ignore))"?\t?\n(?:[-+ @\\][^\n]*\n)*+)re",
      "");
  return without_comments(replace_pattern(without_prose, R"(^(?:[^+\n]|\+\+\+ )[^\n]*|^\+)", ""));
}

Strings included_settings(const git::LocalRepository& checkout, Strings files) {
  const std::string includes = checkout.read(
      split_words(R"(grep -hE ^\s*[-s]?include -- *CMakeLists.txt *.cmake *akefile *.mk)"));
  std::erase_if(files, [&](const fs::path& file) {
    return search(file.string(), R"(\.(mk|mak|cmake|local|config)\z)").empty() ||
           !has_word(includes, file.filename().string()) ||
           !can_be_input(checkout.work_folder() / file);
  });
  return files;
}

Strings endings_found_by_wildcard(const git::LocalRepository& checkout) {
  // Go compiles every file of a package's folder.
  Strings endings{".go"};
  for (const std::string& wildcard : split_words(checkout.read(split_words(
           R"(grep -ohE \*\.[A-Za-z]+ -- *CMakeLists.txt *.cmake *akefile *.mk *build.rs)")))) {
    if (contains(k_source_endings, wildcard.substr(1))) {
      add_unique(endings, wildcard.substr(1));
    }
  }
  return endings;
}

Strings needed_files(const git::LocalRepository& checkout, Strings untracked,
                     std::string naming_text, const Strings& endings) {
  const std::set<fs::path> tracked = tracked_folders(checkout);
  const auto is_named = [&](const fs::path& name) { return has_word(naming_text, name.string()); };
  const auto is_needed = [&](const fs::path& file) {
    // If the file is in an untracked folder, the folder's name must be mentioned too. Otherwise a
    // mention of config.h would also select my-build/config.h.
    for (fs::path folder = file.parent_path(); !tracked.contains(folder);
         folder = folder.parent_path()) {
      if ((!is_named(folder.filename()) && folder.filename() != "src") ||
          fs::exists(checkout.work_folder() / folder / "CMakeCache.txt")) {
        return false;
      }
    }
    return (is_named(file.filename()) || contains(endings, file.extension()) ||
            (contains(k_source_endings, file.extension()) && is_named(file.stem())) ||
            (contains(k_index_files, file.filename()) && !tracked.contains(file.parent_path()))) &&
           can_be_input(checkout.work_folder() / file);
  };
  Strings needed;
  while (true) {
    const auto rest = std::stable_partition(untracked.begin(), untracked.end(), is_needed);
    if (rest == untracked.begin()) {
      return needed;
    }
    for (const std::string& path : Strings(untracked.begin(), rest)) {
      needed.push_back(path);
      const fs::path file = checkout.work_folder() / path;
      if (is_source(file)) {
        naming_text += "\n" + without_comments(try_read_file(file).value_or(""));
      }
    }
    untracked.erase(untracked.begin(), rest);
  }
}

}  // namespace ablab
