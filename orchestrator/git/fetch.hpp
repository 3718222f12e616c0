#pragma once

#include "base/observer.hpp"
#include "git/repository.hpp"

namespace ablab::git {

/// Downloads what the refspecs need and the clone lacks; with none, it only asks. Returns all of
/// the remote's refs, and HEAD. Throws OperationError, also if the remote is silent for
/// `patience_s`.
Refs fetch(const Repository& clone, const std::string& url, const Strings& refspecs,
           Observer& observer, double patience_s = 120);

}  // namespace ablab::git
