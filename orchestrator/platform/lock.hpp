#pragma once

#include "base/observer.hpp"
#include "platform/files.hpp"

namespace ablab {

/// Held while an ablab changes the cache, which several machines may share.
class CacheLock {
public:
  /// Waits for its turn, and says so.
  CacheLock(const fs::path& cache, Observer& observer);

private:
  Descriptor m_file;
};

/// Held while an ablab builds or measures, so that no two disturb each other. It spans users and
/// caches, and includes the CacheLock. The kernel releases both however the holder ends.
class MachineLock {
public:
  MachineLock(const fs::path& cache, Observer& observer);

private:
  CacheLock m_cache;
  Descriptor m_machine;
};

}  // namespace ablab
