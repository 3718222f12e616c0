#pragma once

#include "base/observer.hpp"
#include "platform/files.hpp"

namespace ablab {

/// Held while an ablab changes the cache, which several machines may share.
class CacheLock {
public:
  /// Blocks until the lock is free, and tells the observer if it has to wait.
  CacheLock(const fs::path& cache, Observer& observer);

private:
  Descriptor m_file;
};

/// Held while an ablab builds or measures, so that no two disturb each other. All users and caches
/// share this lock, and it includes the CacheLock. The kernel releases both even after a crash.
class MachineLock {
public:
  MachineLock(const fs::path& cache, Observer& observer);

private:
  CacheLock m_cache;
  Descriptor m_machine;
};

}  // namespace ablab
