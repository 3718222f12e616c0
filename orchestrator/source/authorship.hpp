#pragma once

#include <set>

#include "git/upstream.hpp"

namespace ablab {

/// Describes a commit in the history of `commit` that the user did not write and that no default
/// branch has, as in "commit 1a2b3c by Ann". Empty if there is none. Such code runs in the sandbox.
std::string foreign_code_in(git::Upstream& upstream, const std::string& commit);

/// Describes the patch if its From: or Author: line has somebody else's address; empty otherwise.
std::string foreign_code_in(const git::Upstream& upstream, const Change& patch);

}  // namespace ablab
