#pragma once

#include "git/upstream.hpp"

namespace ablab {

/// What a local upstream's checkout holds beyond its last commit.
class UncommittedFiles {
public:
  /// `experiment` is as written, and its upstream.ref resolved to `base`.
  UncommittedFiles(const Experiment& experiment, const git::Upstream& upstream,
                   const std::string& base, const Strings& excluded);

  /// Those that the arms get, which takes --allow-unpublished.
  const Strings& built() const { return m_built; }
  /// Those of them that git does not track, and that may be anything.
  const Strings& untracked() const { return m_untracked; }
  /// The patch that puts them on the base, if there are any.
  const std::optional<Change>& patch() const { return m_patch; }

  /// For those that are left out. Throws Refusal if the experiment names the checkout and tracked
  /// files are edited, unless one of the arms' trees has just those edits.
  Warnings review(const Strings& arm_trees) const;

private:
  std::string m_label;
  std::string m_base;
  Strings m_built;
  Strings m_untracked;
  std::optional<Change> m_patch;
  Strings m_left_out;
  /// With the edits to tracked files, if they are left out of the checkout that was named.
  std::optional<std::string> m_edited_tree;
};

/// Whether it is a result's copy of such a patch.
bool is_stored_snapshot(const Change& change);

}  // namespace ablab
