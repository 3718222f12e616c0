#pragma once

#include "base/text.hpp"

// Checks a patch file and splits it into commits. `git apply` alone is not enough. It silently
// skips text that it cannot parse, and it does not apply a series one commit after another.

namespace ablab::git {

/// A hunk with no context lines, as `diff -U0` makes: the lines it removes and the lines it adds.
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

/// The file diffs of one commit in a patch series.
using PatchStep = std::vector<FileDiff>;

struct PatchSeries {
  std::vector<PatchStep> steps;
  /// Whether the patch compares two folders, as `git diff --no-index old/ new/` does.
  bool compares_folders = false;
};

/// The patch's text with its line ends repaired. For CRLF input, it is unknown whether the files to
/// patch use LF or CRLF. Both versions are then returned, the likelier first.
Strings readings_of(const std::string& bytes);

/// Returns a series without steps if the text holds no diff. Throws OperationError if the patch is
/// malformed, or if `git apply` would skip part of it.
PatchSeries parse_patch(const std::string& text);

/// Whether the file is only the introduction to a series, as `git format-patch` writes it.
bool is_cover_letter(const std::string& bytes);

}  // namespace ablab::git
