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

/// What decides a hit besides the command and the content of the files.
struct CacheSalt {
  std::string toolchain;
  /// A digest of which files exist, in the tree and on the system.
  std::string file_names;
};

/// Makes the compilations of builds in different `root` folders look alike to ccache.
Environment compiler_cache_environment(const CompilerCache& cache, const fs::path& root,
                                       const CacheSalt& salt);

/// By a file's path, the objects that are compiled from it.
using ObjectsBySource = std::map<std::string, std::set<std::string>>;

/// Those whose inline assembly may read a file, with .include or .incbin. ccache sees only what the
/// preprocessor reads, so its copy of such an object may be another arm's.
Strings objects_with_assembler_inputs(const ObjectsBySource& dependencies, const fs::path& folder);

struct CacheUse {
  size_t reused = 0;
  size_t compiled = 0;
  /// ccache's own words for why it passed compilations by.
  Strings refusals;
};

/// What ccache did since the last call for this `root`.
CacheUse take_cache_use(const fs::path& root);

}  // namespace ablab::cmake
