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

/// Held while building or measuring, so that two ablab processes never disturb each other. There is
/// one for the whole machine, and it also takes the CacheLock. A crash releases both locks.
class MachineLock {
public:
  MachineLock(const fs::path& cache, Observer& observer);

private:
  CacheLock m_cache;
  Descriptor m_machine;
};

}  // namespace ablab
