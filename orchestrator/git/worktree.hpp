#pragma once

#include "git/repository.hpp"

namespace ablab::git {

/// Makes `folder` a worktree of the clone at `commit`, without the excluded paths. One that is
/// that already is kept; one that was edited is replaced. A folder that ablab did not make is
/// never touched.
void check_out(const Repository& clone, const std::string& commit, const Strings& excluded,
               const fs::path& folder);

bool is_ablab_worktree(const fs::path& folder);
/// Whether it is that, or empty, or absent.
bool can_hold_worktree(const fs::path& folder);

/// While it lives, the worktree looks like an unpacked archive, so that a build cannot compile
/// its commit id or commit count into the program.
class HiddenHistory {
public:
  explicit HiddenHistory(fs::path worktree);
  HiddenHistory(const HiddenHistory&) = delete;
  HiddenHistory& operator=(const HiddenHistory&) = delete;
  ~HiddenHistory();

private:
  fs::path m_worktree;
};

}  // namespace ablab::git
