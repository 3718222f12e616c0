#pragma once

#include "source/base.hpp"

namespace ablab {

/// What a local upstream's checkout holds beyond its last commit.
class UncommittedFiles {
public:
  /// Code that is somebody else's has no say in which untracked files it gets.
  enum class Code { users_own, foreign };

  /// `experiment` is as written.
  UncommittedFiles(const Experiment& experiment, git::Upstream& upstream, const ChosenBase& base,
                   const Strings& excluded, Code code);

  /// Those that the arms get, which takes --allow-unpublished.
  const Strings& built() const { return m_built; }
  /// Those of them that git does not track.
  const Strings& untracked() const { return m_untracked; }
  /// Puts them, as a patch, wherever the experiment names the checkout: in the base, in an arm
  /// that starts from it, or after the change that applies its branch.
  void add_to(Experiment& experiment) const;
  /// For those that are left out. Throws Refusal if the experiment names the checkout and tracked
  /// files are edited, unless one of the arms' trees has just those edits.
  Warnings review(const Strings& arm_trees) const;
  /// Whether one of the arms' trees is the checkout's commit with the edits to its tracked files.
  bool is_among(const Strings& arm_trees) const { return contains(arm_trees, m_edited_tree); }

private:
  /// After how many of the arm's changes it has the checkout's commit, if it names that.
  std::optional<size_t> position_in(const ArmSpec& arm, Direction direction) const;

  const git::Upstream& m_upstream;
  std::string m_base;
  /// Whether the arms without a ref of their own start from the checkout.
  bool m_is_base = false;
  Strings m_built;
  Strings m_untracked;
  std::optional<Change> m_patch;
  /// The scripts, data and settings that are no part of the change, and that every arm gets.
  std::optional<Change> m_common_patch;
  Strings m_left_out;
  /// Empty if no tracked file is edited.
  std::string m_edited_tree;
};

/// Whether it is a result's copy of such a patch.
bool is_stored_snapshot(const Change& change);

}  // namespace ablab
