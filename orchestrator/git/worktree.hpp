#pragma once

#include "git/repository.hpp"

namespace ablab::git {

/// Makes `folder` a worktree of the clone at `commit`, without the excluded paths. An existing
/// worktree is reused if it is unedited and at `commit`, and is replaced otherwise. A folder that
/// ablab did not make is never touched.
void check_out(const Repository& clone, const std::string& commit, const Strings& excluded,
               const fs::path& folder);

/// Fills the empty `folder` like check_out(), but leaves no .git, so that a build cannot compile
/// the commit id or the commit count into the program.
void unpack(const Repository& clone, const std::string& commit, const Strings& excluded,
            const fs::path& folder);

/// Gives all of a worktree's files one old date. has_users_work() can then spot edits by date.
void hand_to_user(const fs::path& folder);
/// Whether a file in the worktree was edited or added after hand_to_user().
bool has_users_work(const fs::path& folder);

bool is_ablab_worktree(const fs::path& folder);
/// Whether `folder` is one of ablab's worktrees, or is empty or absent.
bool can_hold_worktree(const fs::path& folder);

}  // namespace ablab::git
