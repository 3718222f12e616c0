#pragma once

#include "git/upstream.hpp"

// ablab's own clone of an upstream.

namespace ablab::git {

/// Where a clone keeps the commit of the remote's default branch. Its HEAD leads there.
constexpr const char* k_remote_head = "refs/ablab/default";

/// Makes it if it is absent or damaged. Needs the CacheLock.
Repository open_clone(const std::string& url, const fs::path& clones,
                      const std::optional<LocalRepository>& local, Observer& observer);

}  // namespace ablab::git
