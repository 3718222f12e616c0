#pragma once

#include "source/base.hpp"

namespace ablab {

/// The uncommitted files in a local upstream's checkout, and which of them the arms get.
class UncommittedFiles {
public:
  /// Who wrote the checked-out commits. Somebody else's code must not be able to pull the user's
  /// untracked files into the build by naming them.
  enum class Code { users_own, foreign };

  /// `experiment` must be as the user wrote it, with its refs not yet resolved.
  UncommittedFiles(const Experiment& experiment, git::Upstream& upstream, const ChosenBase& base,
                   const Strings& excluded, Code code);

  /// The uncommitted files that the arms get. Empty without --allow-unpublished.
  const Strings& built() const { return m_built; }
  /// The files of built() that git does not track.
  const Strings& untracked() const { return m_untracked; }
  /// Adds the files as a patch wherever the experiment refers to the checkout: to the base, to an
  /// arm that starts from the checkout, or after a change that applies the checked-out branch.
  void add_to(Experiment& experiment) const;
  /// Warns about uncommitted files that are left out. Throws Refusal if the base is the checkout
  /// and its edits to tracked files are left out, unless some arm has exactly those edits.
  Warnings review(const Strings& arm_trees) const;
  /// Whether one of the arms' trees is the checkout's commit with the edits to its tracked files.
  bool is_among(const Strings& arm_trees) const { return contains(arm_trees, m_edited_tree); }

private:
  /// How many of the arm's changes come before the place where the checkout's edits belong. Nothing
  /// if the arm does not refer to the checkout.
  std::optional<size_t> position_in(const ArmSpec& arm, Direction direction) const;

  const git::Upstream& m_upstream;
  std::string m_base;
  /// Whether the arms without a ref of their own start from the checkout.
  bool m_is_base = false;
  Strings m_built;
  Strings m_untracked;
  std::optional<Change> m_patch;
  /// Gives every arm the untracked scripts, data and settings that are not part of the change.
  std::optional<Change> m_common_patch;
  Strings m_left_out;
  /// HEAD's tree with the edits to tracked files; empty if there are no such edits.
  std::string m_edited_tree;
};

/// Whether the change is a patch of uncommitted files that an earlier result has stored.
bool is_stored_snapshot(const Change& change);

}  // namespace ablab
