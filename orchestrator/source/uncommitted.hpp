#pragma once

#include "source/base.hpp"

namespace ablab {

/// Decides which uncommitted files in the user's checkout are built into the arms.
class UncommittedFiles {
public:
  /// Who wrote the checked-out commits. An untracked file is copied into the build if the code
  /// mentions it. Somebody else's code gets only source files that way, to protect the user's data.
  enum class Code { users_own, foreign };

  /// `experiment` must be as the user wrote it, with its refs not yet resolved.
  UncommittedFiles(const Experiment& experiment, git::Upstream& upstream, const ChosenBase& base,
                   const Strings& excluded, Code code);

  /// The uncommitted files that the arms get. Empty without --allow-unpublished.
  const Strings& built() const { return m_built; }
  /// The files of built() that git does not track.
  const Strings& untracked() const { return m_untracked; }
  /// Adds the uncommitted files as a patch to every arm that uses the checkout. An arm uses the
  /// checkout if it starts from the checked-out branch, or applies that branch as a change.
  void add_to(Experiment& experiment) const;
  /// Warns about uncommitted files that no arm includes. Throws Refusal if the arms start from the
  /// checkout but all lack its edits to tracked files, as the user probably expects those edits.
  Warnings review(const Strings& arm_trees) const;
  /// Whether one of `arm_trees` equals HEAD plus the user's edits to tracked files.
  bool is_among(const Strings& arm_trees) const { return contains(arm_trees, m_edited_tree); }

private:
  /// The index in `arm.changes` at which to insert the checkout's edits. Nothing if the arm does
  /// not use the checkout.
  std::optional<size_t> position_in(const ArmSpec& arm, Direction direction) const;

  const git::Upstream& m_upstream;
  std::string m_base;
  /// Whether the arms without a ref of their own start from the checkout.
  bool m_is_base = false;
  Strings m_built;
  Strings m_untracked;
  std::optional<Change> m_patch;
  /// A patch for all arms. It adds untracked scripts, data and settings that are not under test.
  std::optional<Change> m_common_patch;
  Strings m_left_out;
  /// HEAD's tree with the edits to tracked files; empty if there are no such edits.
  std::string m_edited_tree;
};

/// Whether the change is a patch of uncommitted files that an earlier result has stored.
bool is_stored_snapshot(const Change& change);

}  // namespace ablab
