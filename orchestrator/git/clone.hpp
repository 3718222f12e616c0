#pragma once

#include "git/upstream.hpp"

// ablab's own clone of an upstream.

namespace ablab::git {

/// The ref where the clone keeps the tip of the remote's default branch. HEAD points to it.
constexpr const char* k_remote_head = "refs/ablab/default";

/// Opens the clone, and creates it if it is absent or damaged. The caller must hold the CacheLock.
Repository open_clone(const std::string& url, const fs::path& clones,
                      const std::optional<LocalRepository>& local, Observer& observer);

}  // namespace ablab::git
