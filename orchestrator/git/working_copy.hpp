#pragma once

#include "git/local_repository.hpp"

// A user's own checkout, which is only ever read.

namespace ablab::git {

/// By path from the top of the checkout.
struct Uncommitted {
  Strings edited;
  Strings untracked;
  /// Those that are edited, or at another commit than the recorded one.
  Strings submodules;
  /// Those outside ignored folders.
  Strings ignored;
  /// Edits that git was told to overlook, with --assume-unchanged or --skip-worktree.
  Strings hidden_edits;
  /// Tracked links that lead to tracked files by the checkout's own path.
  Strings absolute_links;
  /// Whether a merge or a conflict has put others' work among the edits.
  bool is_merging = false;

  bool has_edits() const { return !edited.empty() || !submodules.empty(); }
};

/// Without what lies in `passed_over`, whose paths are absolute or start at the top.
Uncommitted list_uncommitted(const LocalRepository& checkout,
                             const std::vector<fs::path>& passed_over);

/// `tree` with these files as they are in the checkout now, written to `clone`.
std::string snapshot(const LocalRepository& checkout, const Strings& files, const Repository& clone,
                     const std::string& tree);

/// The checkout that `folder` lies in.
std::optional<LocalRepository> find_checkout(const fs::path& folder);

/// The tracked files at or below `folder`; nothing if it lies in no checkout.
std::optional<std::vector<fs::path>> tracked_files(const fs::path& folder);

}  // namespace ablab::git
