#pragma once

#include "base/text.hpp"

// Parses a patch file. `git apply` silently skips what it does not understand, and applies all
// commits of a series to the first one's base. So ablab checks and splits the file first.

namespace ablab::git {

/// A hunk with no lines of context, as `diff -U0` makes. Both fields hold whole lines.
struct BareHunk {
  std::string removed;
  std::string added;
};

struct FileDiff {
  std::string text;
  /// Whether the diff edits or deletes an existing file, without renaming it.
  bool in_place = true;
  /// Whether the diff renames or copies a file.
  bool is_moved = false;
  /// The abbreviated blob ids from the diff's `index` line; empty if it has no such line.
  std::string old_blob;
  std::string new_blob;
  std::vector<BareHunk> bare_hunks;
  /// The path of the patched file. It is filled in once the strip level (-p) is known.
  std::string path;
};

/// Diffs that all start from the same tree: one commit.
using PatchStep = std::vector<FileDiff>;

struct PatchSeries {
  std::vector<PatchStep> steps;
  /// Whether the two sides' paths differ by more than a/ and b/, as under `git diff --no-index`.
  bool compares_folders = false;
};

/// The possible texts of a patch file, the likeliest first. There are two if it has CRLF line ends.
Strings readings_of(const std::string& bytes);

/// The series has no steps if the text holds no diff. Throws OperationError if the patch is
/// malformed, or applying it would lose a change.
PatchSeries parse_patch(const std::string& text);

/// Whether the file is only the introduction to a series, as `git format-patch` writes it.
bool is_cover_letter(const std::string& bytes);

}  // namespace ablab::git
