#pragma once

#include "git/repository.hpp"

namespace ablab::git {

/// Copies what check_out() needs of a commit into `to`: no history, and no content outside
/// `visible_tree`.
void export_commit(const Repository& from, const std::string& commit,
                   const std::string& visible_tree, const Repository& to);

}  // namespace ablab::git
