#pragma once

#include <functional>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

/// The cache that all experiments share, under $XDG_CACHE_HOME/ablab. Everything in it can be made
/// again. Change it only while holding the CacheLock.
class Cache {
public:
  /// Throws InputError if neither XDG_CACHE_HOME nor HOME is set, or ABLAB_CACHE_LIMIT is invalid.
  Cache();
  explicit Cache(fs::path root);

  const fs::path& root() const { return m_root; }
  fs::path clones() const { return m_root / "clones"; }
  fs::path builds() const { return m_root / "builds"; }
  fs::path objects() const { return m_root / "objects"; }
  /// The compiler cache for one upstream's sandboxed builds. The folder lies inside builds(), so
  /// trim() can evict it like any unused build.
  fs::path sandboxed_objects(const std::string& upstream) const;
  fs::path models() const { return m_root / "models"; }
  fs::path releases() const { return m_root / "releases"; }
  fs::path scratch() const { return m_root / "scratch"; }
  /// Holds a separate cache for each type of Slurm node, so that different types share no lock.
  fs::path machines() const { return m_root / "machines"; }
  /// The names of all the folders that ablab keeps in the cache.
  static const Strings& parts();
  /// The entries in the folder `part` whose names show that ablab made them.
  std::vector<fs::path> entries(const std::string& part) const;

  uint64_t limit_bytes() const { return m_limit_bytes; }
  /// The part of the limit that ccache manages.
  uint64_t objects_limit_bytes() const { return m_limit_bytes / 4; }

  /// Marks the folder of a build, a model or a release as needed by this run.
  void use(const fs::path& entry);
  /// Removes the least recently used builds, models and releases until the cache fits its limit. It
  /// never removes clones, or entries that were passed to use() since the last trim().
  void trim();

  /// Ensures that `folder` holds what `make` produces. If an earlier call filled the folder and it
  /// is unchanged, this does nothing. Otherwise it empties the folder and calls `make`.
  static void provide(const fs::path& folder, const std::function<void()>& make);

  /// Returns the value that is cached on disk for `key`, or else calls `compute` and caches that.
  std::string remember(const Strings& key, const std::function<std::string()>& compute) const;
  /// The file's SHA-256. For a large file, it is cached until the file changes.
  std::string digest(const fs::path& file) const;

private:
  fs::path m_root;
  uint64_t m_limit_bytes;
  std::vector<fs::path> m_in_use;
};

}  // namespace ablab
