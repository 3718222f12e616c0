#pragma once

#include "git/upstream.hpp"

// ablab's own clone of an upstream.

namespace ablab::git {

/// Where a clone keeps the commit of the remote's default branch. Its HEAD leads there.
constexpr const char* k_remote_head = "refs/ablab/default";

/// Makes it if it is absent or damaged. Needs the CacheLock.
Repository open_clone(const std::string& url, const fs::path& clones,
                      const std::optional<LocalRepository>& local, Observer& observer);

/// Downloads what the refspecs need and the clone lacks; with none, it only asks. Returns all of
/// the remote's refs, and HEAD. Throws OperationError, also if the remote is silent for
/// `patience_s`.
Refs fetch(const Repository& clone, const std::string& url, const Strings& refspecs,
           Observer& observer, double patience_s = 120);

}  // namespace ablab::git
