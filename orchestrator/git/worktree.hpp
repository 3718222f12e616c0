#pragma once

#include "git/repository.hpp"

namespace ablab::git {

/// Makes `folder` a worktree of the clone at `commit`, without the excluded paths. One that is
/// that already is kept; one that was edited is replaced. A folder that ablab did not make is
/// never touched.
void check_out(const Repository& clone, const std::string& commit, const Strings& excluded,
               const fs::path& folder);

/// Fills the empty `folder` as check_out() would, but as an archive unpacks: with no history, so
/// that a build cannot compile its commit id or commit count into the program.
void unpack(const Repository& clone, const std::string& commit, const Strings& excluded,
            const fs::path& folder);

/// Dates a worktree's files back, so that later work in it shows even when the clone is gone.
void hand_to_user(const fs::path& folder);
/// Whether a file has been written there since.
bool has_users_work(const fs::path& folder);

bool is_ablab_worktree(const fs::path& folder);
/// Whether it is that, or empty, or absent.
bool can_hold_worktree(const fs::path& folder);

}  // namespace ablab::git
