#pragma once

#include <map>
#include <set>

#include "build/project.hpp"
#include "platform/system.hpp"

namespace ablab::cmake {

/// A file's path to its file_stamp().
using FileStamps = std::map<std::string, std::string>;

/// What a cached build was made from and what it made, beyond what its key covers.
struct Stamp {
  /// What was done to it, each with the id of its batch.
  Strings history;
  std::string toolchain;
  /// The -D options that CMake did not use. It says so only the first time.
  Strings unused_options;
  /// Files from outside the tree: CMake modules, system headers and libraries.
  FileStamps inputs;
  Strings built_targets;
  /// Builds and benchmarks may write to both folders.
  FileStamps sources;
  FileStamps products;
  /// A generated file of the tree whose rule failed, so that all such files were left as they were.
  std::string unrenewed;
};

/// Nothing if the file is missing or damaged.
std::optional<Stamp> read_stamp(const fs::path& file);
void write_stamp(const fs::path& file, const Stamp& stamp);
bool are_unchanged(const FileStamps& files);

FileStamps stamp_sources(const fs::path& source_folder);
/// The files in a build folder, and in the folders that it links to, less CMake's and
/// Ninja's own.
FileStamps stamp_products(const fs::path& build_folder);

/// What no dependency file lists: libraries, linker scripts and profile data. A place where -l
/// finds nothing counts too, as a file that appears there would win.
std::set<std::string> files_named_by_flags(const Target& target, const Environment& environment);

}  // namespace ablab::cmake
