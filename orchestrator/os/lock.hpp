#pragma once

#include "base/observer.hpp"
#include "os/files.hpp"

namespace ablab {

/// Held while an ablab builds, measures or changes the cache, so that no two disturb each other.
/// It spans users and caches. The kernel releases it however the holder ends.
class MachineLock {
public:
  /// Waits for its turn, and says so.
  explicit MachineLock(Observer& observer);

private:
  Descriptor m_folder;
};

}  // namespace ablab
