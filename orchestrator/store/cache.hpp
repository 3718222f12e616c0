#pragma once

#include <functional>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {

/// What experiments share, under $XDG_CACHE_HOME/ablab. All of it can be made again.
/// Change it only while holding the CacheLock.
class Cache {
public:
  /// Throws InputError if the environment gives no place, or a bad limit.
  Cache();
  explicit Cache(fs::path root);

  const fs::path& root() const { return m_root; }
  fs::path clones() const { return m_root / "clones"; }
  fs::path builds() const { return m_root / "builds"; }
  fs::path objects() const { return m_root / "objects"; }
  /// Kept among the builds, so that it goes when it has not been used for long.
  fs::path sandboxed_objects(const std::string& upstream) const;
  fs::path models() const { return m_root / "models"; }
  fs::path releases() const { return m_root / "releases"; }
  fs::path scratch() const { return m_root / "scratch"; }
  /// Holds a cache for each class of Slurm node, so that their jobs need not take turns.
  fs::path machines() const { return m_root / "machines"; }
  /// The names of the folders above, and of the rest that ablab keeps there.
  static const Strings& parts();
  /// What ablab has put in one of them. Anything else there is somebody's own.
  std::vector<fs::path> entries(const std::string& part) const;

  uint64_t limit_bytes() const { return m_limit_bytes; }
  /// The part of the limit that ccache manages.
  uint64_t objects_limit_bytes() const { return m_limit_bytes / 4; }

  /// Marks the folder of a build, a model or a release as needed by this run.
  void use(const fs::path& entry);
  /// Removes those that were used longest ago until the cache is within its limit.
  /// What has been used since the last call stays.
  void trim();

  /// Has `make` fill the empty folder, unless it has done so and no file there has changed since.
  static void provide(const fs::path& folder, const std::function<void()>& make);

  /// `compute()`, or what it gave before for the same key.
  std::string remember(const Strings& key, const std::function<std::string()>& compute) const;
  /// SHA-256. A large file is read again only when it has changed.
  std::string digest(const fs::path& file) const;

private:
  fs::path m_root;
  uint64_t m_limit_bytes;
  std::vector<fs::path> m_in_use;
};

}  // namespace ablab
