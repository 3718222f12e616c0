#pragma once

#include <set>

#include "git/upstream.hpp"

namespace ablab {

/// Looks for unmerged commits by other people in the history of `commit`. Their code is untrusted
/// and must run in the sandbox. Returns text like "commit 1a2b3c by Ann", or "" if there are none.
std::string foreign_code_in(git::Upstream& upstream, const std::string& commit);

/// Describes the patch if its From: or Author: line has somebody else's address; empty otherwise.
std::string foreign_code_in(const git::Upstream& upstream, const Change& patch);

}  // namespace ablab
