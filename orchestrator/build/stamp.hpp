#pragma once

#include <map>
#include <set>

#include "build/project.hpp"
#include "platform/system.hpp"

namespace ablab::cmake {

/// Maps each file's path to its file_stamp().
using FileStamps = std::map<std::string, std::string>;

/// A record of a cached build's inputs and output, used to check that it can still be reused.
struct Stamp {
  /// The configure and compile steps that ran. Each starts with the id of the Batch that it ran in.
  Strings history;
  std::string toolchain;
  /// The -D options that the project did not use. CMake reports them only on its first run.
  Strings unused_options;
  /// Files from outside the tree: CMake modules, system headers and libraries.
  FileStamps inputs;
  Strings built_targets;
  /// The files in the source and build folders. Both are checked, as a benchmark can modify either.
  FileStamps sources;
  FileStamps products;
  /// The path of a generated file, committed in git, that the build failed to regenerate. If set,
  /// the build fell back on the committed versions of all generated files.
  std::string unrenewed;
};

/// Nothing if the file is missing or damaged.
std::optional<Stamp> read_stamp(const fs::path& file);
void write_stamp(const fs::path& file, const Stamp& stamp);
bool are_unchanged(const FileStamps& files);

FileStamps stamp_sources(const fs::path& source_folder);
/// Stamps the files in a build folder, following folder links. Skips CMake's and Ninja's own files.
FileStamps stamp_products(const fs::path& build_folder);

/// The files that the target's flags refer to: libraries, linker scripts and profile data. For
/// -lfoo, every path where libfoo could be is listed, so that installing it there later is noticed.
std::set<std::string> files_named_by_flags(const Target& target, const Environment& environment);

}  // namespace ablab::cmake
