#pragma once

#include <set>

#include "git/upstream.hpp"

namespace ablab {

/// Whose code it is in the history of `commit` that neither the user wrote nor a default branch
/// has, as in "commit 1a2b3c by Ann". Empty if there is none.
std::string foreign_code_in(git::Upstream& upstream, const std::string& commit);

/// The same for a patch whose From: line gives an address that is not the user's.
std::string foreign_code_in(const git::Upstream& upstream, const Change& patch);

}  // namespace ablab
