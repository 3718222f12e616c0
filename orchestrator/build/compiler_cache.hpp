#pragma once

#include <cstdint>

#include <set>
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace ablab::cmake {

struct CompilerCache {
  fs::path folder;
  uint64_t limit_bytes = 0;
  bool is_read_only = false;
};

/// CMake code that sends compilations through ccache; empty if it is not installed.
std::string compiler_cache_prelude();

/// Extra inputs to ccache's hash, besides the command and the content of the files.
struct CacheSalt {
  std::string toolchain;
  /// A digest of which files exist, in the tree and on the system.
  std::string file_names;
};

/// The variables that set up ccache so that builds in different `root` folders share objects.
Environment compiler_cache_environment(const CompilerCache& cache, const fs::path& root,
                                       const CacheSalt& salt);

/// Maps a file's path to the objects that are compiled from that file.
using ObjectsBySource = std::map<std::string, std::set<std::string>>;

/// The objects whose assembly code may read a file with .include or .incbin. ccache sees only what
/// the preprocessor reads, so it could return another arm's version of such an object.
Strings objects_with_assembler_inputs(const ObjectsBySource& dependencies, const fs::path& folder);

struct CacheUse {
  size_t reused = 0;
  size_t compiled = 0;
  /// ccache's reasons for the compilations that it could not cache.
  Strings refusals;
};

/// What ccache did since the last call for this `root`.
CacheUse take_cache_use(const fs::path& root);

}  // namespace ablab::cmake
