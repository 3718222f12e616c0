#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab::cmake {

struct Target {
  std::string name;
  /// As CMake names it: EXECUTABLE, SHARED_LIBRARY, MODULE_LIBRARY and so on.
  std::string type;
  /// Empty for a target that makes no file.
  fs::path artifact;
  Strings dependencies;
  Strings definitions;
  /// The flags for each language, including -D and -I.
  std::map<std::string, Strings> compile_flags;
  Strings link_flags;
  /// Paths inside the source folder are relative to it.
  Strings sources;
  size_t compiled_sources = 0;
};

struct CacheEntry {
  std::string value;
  std::string type;
  /// Whether CMake marks the entry as advanced, as it does for most tools and libraries it finds.
  bool advanced = false;
};

struct Compiler {
  fs::path path;
  /// Such as "GNU 12.2.0".
  std::string version;
};

/// A configured build, as CMake's file API describes it.
struct Project {
  std::vector<Target> targets;
  /// The CMake cache, without its internal entries.
  std::map<std::string, CacheEntry> cache;
  /// Keyed by language, such as "CXX".
  std::map<std::string, Compiler> compilers;
  /// The files that CMake read from outside the source and build folders.
  std::vector<fs::path> outside_inputs;
  /// The project's own files that CMake read, relative to the source folder.
  Strings own_inputs;

  const Target* find(const std::string& name) const;
  /// The named targets and all that they depend on; every target if none is named.
  std::vector<const Target*> needed_by(const Strings& names) const;
};

/// Asks the next configure step in this folder to describe the project.
void request_description(const fs::path& build_folder);
Project read_project(const fs::path& build_folder);

}  // namespace ablab::cmake
