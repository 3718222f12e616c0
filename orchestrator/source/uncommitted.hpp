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
  /// Puts them, as a patch, wherever the experiment names the checkout: in the base, in an arm
  /// that starts from it, or after the change that applies its branch.
  void add_to(Experiment& experiment) const;
  /// For those that are left out. Throws Refusal if the experiment names the checkout and tracked
  /// files are edited, unless one of the arms' trees has just those edits.
  Warnings review(const Strings& arm_trees) const;

private:
  bool names_checkout(const std::string& ref) const;
  /// After how many of the arm's changes it has the checkout's commit, if it names that.
  std::optional<size_t> position_in(const ArmSpec& arm, Direction direction) const;

  std::string m_branch;
  /// Whether upstream.ref names the checkout.
  bool m_is_base = false;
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
