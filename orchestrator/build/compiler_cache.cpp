#include "build/compiler_cache.hpp"

#include <fmt/format.h>

namespace ablab::cmake {
namespace {

constexpr const char* k_statistics = "ccache.log";

}  // namespace

std::string compiler_cache_prelude() {
  // For CUDA and HIP, CCACHE_DEPEND makes ccache hash the source files, not the preprocessed text.
  // The preprocessed text omits code for specific GPUs, so ccache would miss edits to that code.
  const auto program = find_program("ccache");
  return !program ? ""
                  : fmt::format(R"(
foreach(language C CXX CUDA HIP)
  if(NOT CMAKE_${{language}}_COMPILER_LAUNCHER)
    set(CMAKE_${{language}}_COMPILER_LAUNCHER [==[{}]==])
    if(language MATCHES "CUDA|HIP")
      list(PREPEND CMAKE_${{language}}_COMPILER_LAUNCHER env CCACHE_DEPEND=1)
    endif()
  endif()
endforeach()
)",
                                program->string());
}

Environment compiler_cache_environment(const CompilerCache& cache, const fs::path& root,
                                       const CacheSalt& salt) {
  Environment environment{
      {"CCACHE_DIR", cache.folder.string()},
      // Use our own config file, because the system's ccache config may allow unsafe cache hits.
      {"CCACHE_CONFIGPATH", (cache.folder / "ccache.conf").string()},
      {"CCACHE_MAXSIZE", fmt::format("{}Ki", std::max<uint64_t>(cache.limit_bytes / 1024, 1))},
      {"CCACHE_BASEDIR", root.string()},
      {"CCACHE_NOHASHDIR", "1"},
      {"CCACHE_COMPILERCHECK", "string:" + salt.toolchain},
      {"CCACHE_STATSLOG", (root / k_statistics).string()},
      // ccache's direct mode does not notice when a new header shadows an old one. So make its hash
      // depend on the list of all file names. OBJC_INCLUDE_PATH is just a carrier for that: direct
      // mode hashes the variable, and C and C++ compilers ignore it.
      {"OBJC_INCLUDE_PATH", "/nonexistent/" + salt.file_names},
  };
  if (cache.is_read_only) {
    environment.insert({{"CCACHE_READONLY", "1"}, {"CCACHE_TEMPDIR", "/tmp"}});
  }
  return environment;
}

Strings objects_with_assembler_inputs(const ObjectsBySource& dependencies, const fs::path& folder) {
  std::set<std::string> objects;
  for (const auto& [path, readers] : dependencies) {
    // Skip binaries: from CMake 3.27, the dependencies include the libraries that the linker reads.
    const std::string text =
        is_compiled(folder / path) ? "" : try_read_file(folder / path).value_or("");
    if ((has_text(text, ".inc") || has_text(text, ".INC")) &&
        !search(text, R"((?i)\.incbin\b|(\\[nt]|[^\w\])])\.include\b(?!\s*=))").empty()) {
      objects.insert(readers.begin(), readers.end());
    }
  }
  return {objects.begin(), objects.end()};
}

CacheUse take_cache_use(const fs::path& root) {
  CacheUse use;
  for (const std::string& line : split(try_read_file(root / k_statistics).value_or(""), '\n')) {
    if (line.ends_with("_cache_hit")) {
      ++use.reused;
    } else if (line == "cache_miss") {
      ++use.compiled;
    } else if (search(line, R"(\A#|_storage_|_cache_miss\z)").empty()) {
      use.refusals.push_back(replace_all(line, "_", " "));
    }
  }
  fs::remove(root / k_statistics);
  return use;
}

}  // namespace ablab::cmake
