#pragma once

#include <optional>

#include "base/text.hpp"

// The records that back a result: its commits' origin, its checks, and later corrections.

namespace ablab {

enum class PublicationStatus {
  unpublished,
  /// In a local repository that has no remotes.
  local,
  /// On a remote's branch, tag or pull request, but not on its default branch.
  other_ref,
  default_branch,
};

/// A ref resolved to a commit, and where that commit is published.
struct Pin {
  /// The ref as the experiment spells it.
  std::string ref;
  std::string commit;
  /// The first arm that uses it.
  size_t arm = 0;
  PublicationStatus standing = PublicationStatus::unpublished;
  /// The remote that has it, or the local repository.
  std::string source;
  /// False if a remote could not be reached, so that its last known state was used.
  bool rechecked = true;
  /// The tag in `ref`, if there is one, and its commit.
  std::string tag;
  std::string tag_commit;
  /// The part of the commit's history that the first remote lacks, as "id subject", newest first.
  Strings foreign_commits;
  /// If the commit belongs to a submodule, that submodule's path.
  std::string submodule;
};

/// One of the commits that make up a change.
struct ChangeCommit {
  std::string commit;
  std::string author;
  std::string subject;

  bool operator==(const ChangeCommit&) const = default;
};

/// What a check did in one arm.
struct CheckRun {
  bool should_pass = true;
  bool passed = false;
  /// How the command ended, if it did not pass.
  std::string failure;
  std::optional<double> number;
  /// A digest of its standard output; empty if there was none.
  std::string output;
  bool timed_out = false;
};

struct CheckRecord {
  std::string name;
  /// Empty unless the check runs once for each tier.
  std::string tier;
  /// By arm.
  std::vector<CheckRun> runs;
  /// The expectation that was not met; empty if all were.
  std::string problem;
};

struct Correction {
  std::string date;
  std::string reason;
  /// The id of the result that takes this one's place; empty for a plain retraction.
  std::string superseded_by;
};

}  // namespace ablab
