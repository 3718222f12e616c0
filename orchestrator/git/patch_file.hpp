#pragma once

#include "base/text.hpp"

// The structure of a patch file. `git apply` passes over what it does not understand, and applies
// all commits of a series to the first one's base, so the file is checked and split here first.

namespace ablab::git {

/// A hunk with no lines of context, as `diff -U0` makes. Each side is whole lines.
struct BareHunk {
  std::string removed;
  std::string added;
};

struct FileDiff {
  std::string text;
  /// Whether it edits or deletes a file that is there under the same name.
  bool in_place = true;
  /// Whether it renames or copies one.
  bool is_moved = false;
  /// The abbreviated ids of its `index` line; empty without one.
  std::string old_blob;
  std::string new_blob;
  std::vector<BareHunk> bare_hunks;
  /// Of the file that it makes, once the strip level is known.
  std::string path;
};

/// Diffs that all start from the same tree: one commit.
using PatchStep = std::vector<FileDiff>;

struct PatchSeries {
  std::vector<PatchStep> steps;
  /// Whether the two sides' paths differ by more than a/ and b/, as under `git diff --no-index`.
  bool compares_folders = false;
};

/// The ways to read the file as text, the likeliest first.
Strings readings_of(const std::string& bytes);

/// No steps if the text holds no diff. Throws OperationError if applying it would lose a change.
PatchSeries parse_patch(const std::string& text);

/// Whether the file is only the introduction to a series, as `git format-patch` writes it.
bool is_cover_letter(const std::string& bytes);

}  // namespace ablab::git
