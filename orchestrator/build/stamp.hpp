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
  /// The configure and compile steps that ran, each with the id of its batch.
  Strings history;
  std::string toolchain;
  /// The -D options that the project did not use. CMake reports them only on its first run.
  Strings unused_options;
  /// Files from outside the tree: CMake modules, system headers and libraries.
  FileStamps inputs;
  Strings built_targets;
  /// The files in the source and build folders. Builds and benchmarks may write to either.
  FileStamps sources;
  FileStamps products;
  /// A committed file that could not be generated again. If set, the build used the committed
  /// versions of all generated files.
  std::string unrenewed;
};

/// Nothing if the file is missing or damaged.
std::optional<Stamp> read_stamp(const fs::path& file);
void write_stamp(const fs::path& file, const Stamp& stamp);
bool are_unchanged(const FileStamps& files);

FileStamps stamp_sources(const fs::path& source_folder);
/// Stamps the files in a build folder, following folder links. Skips CMake's and Ninja's own files.
FileStamps stamp_products(const fs::path& build_folder);

/// The files that the target's flags refer to: libraries, linker scripts and profile data. For -l,
/// candidate paths that do not exist are listed too, since a library may appear there later.
std::set<std::string> files_named_by_flags(const Target& target, const Environment& environment);

}  // namespace ablab::cmake
