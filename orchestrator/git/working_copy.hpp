#pragma once

#include "git/local_repository.hpp"

// A user's own checkout, which is only ever read.

namespace ablab::git {

/// A checkout's uncommitted files. All paths are relative to the top of the checkout.
struct Uncommitted {
  Strings edited;
  Strings untracked;
  /// Submodules that are edited, or at another commit than the recorded one.
  Strings submodules;
  /// Files that git ignores, except those inside an ignored folder.
  Strings ignored;
  /// Edits that git was told to overlook, with --assume-unchanged or --skip-worktree.
  Strings hidden_edits;
  /// Tracked symlinks that point to tracked files by an absolute path.
  Strings absolute_links;
  /// Whether a merge or conflict is unfinished, so that the edits may include other people's work.
  bool is_merging = false;

  bool has_edits() const { return !edited.empty() || !submodules.empty(); }
};

/// Skips files at or below the `passed_over` paths. Relative paths start at the checkout's root.
Uncommitted list_uncommitted(const LocalRepository& checkout,
                             const std::vector<fs::path>& passed_over);

/// Makes a tree in `clone` that is `tree` with `files` replaced by the checkout's versions, and
/// returns its id. git's filters, such as git-crypt's, are not applied.
std::string snapshot(const LocalRepository& checkout, const Strings& files, const Repository& clone,
                     const std::string& tree);

/// The checkout that `folder` lies in.
std::optional<LocalRepository> find_checkout(const fs::path& folder);

/// The tracked files at or below `folder`; nothing if it lies in no checkout.
std::optional<std::vector<fs::path>> tracked_files(const fs::path& folder);

}  // namespace ablab::git
