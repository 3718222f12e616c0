#pragma once

#include "platform/files.hpp"

namespace ablab::git {

/// Clears what a killed ablab left in its own clone, and tells whether the clone is whole: its
/// packs and loose objects match their digests, and each ref has its object. Needs the CacheLock.
bool recover_clone(const fs::path& folder);

}  // namespace ablab::git
