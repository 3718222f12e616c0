#pragma once

#include "base/observer.hpp"
#include "git/repository.hpp"

namespace ablab::git {

/// Where a clone keeps the commit of the remote's default branch.
constexpr const char* k_remote_head = "refs/ablab/default";

/// Downloads what the refspecs need and the clone lacks. Throws StepError.
void fetch(const Repository& clone, const std::string& url, const Strings& refspecs,
           Observer& observer);

}  // namespace ablab::git
