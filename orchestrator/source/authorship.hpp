#pragma once

#include <set>

#include "git/upstream.hpp"

namespace ablab {

/// Looks in the history of `commit` for somebody else's commit that is not on a default branch.
/// Such code must run in the sandbox. Returns text like "commit 1a2b3c by Ann", or "" if none.
std::string foreign_code_in(git::Upstream& upstream, const std::string& commit);

/// Describes the patch if its From: or Author: line has somebody else's address; empty otherwise.
std::string foreign_code_in(const git::Upstream& upstream, const Change& patch);

}  // namespace ablab
