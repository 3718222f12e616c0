#pragma once

#include <functional>
#include "base/error.hpp"
#include "source/base.hpp"
#include "source/pins.hpp"

namespace ablab {

/// The base has the change already, or lacks what should be reverted.
class NoChange : public OperationError {
public:
  using OperationError::OperationError;
};

/// An arm's commit. All is empty for a prebuilt arm.
struct PinnedArm {
  git::Upstream* upstream = nullptr;
  const git::Repository* clone = nullptr;
  ArmRecord record;
  /// The tree without the excluded paths, which is all that a build can see.
  std::string visible_tree;
  Strings changed_files;
};

/// The paths to leave out besides upstream.exclude, given a test for a path in the base's tree.
using DefaultExclusions = std::function<Strings(const std::function<bool(const std::string&)>&)>;

/// An experiment's refs and changes, each resolved to a commit.
class Sources {
public:
  /// Throws OperationError if a ref is unknown, or a change conflicts or changes nothing, and
  /// Refusal if a pin does not hold.
  Sources(const Experiment& experiment, const DefaultExclusions& exclusions,
          git::Upstreams& upstreams);

  const std::vector<PinnedArm>& arms() const { return m_arms; }
  /// From the baseline to this arm. It goes into reports, so untracked files are left out.
  std::string diff(size_t index) const;
  /// For each arm that has what is on no remote: the diff from its last published commit.
  std::map<size_t, std::string> unpublished_diffs() const;
  const Strings& excluded() const { return m_excluded; }
  /// The experiment with full commit ids in the place of refs, ranges and pull requests.
  const Experiment& resolved() const { return m_resolved; }
  /// Whose code the arms have, if some of it is neither the user's nor on a default branch.
  const std::string& foreign_code() const { return m_foreign_code; }
  /// Fills in the upstream, pins, uncommitted files, fixes and warnings.
  void describe(Run& run) const;
  /// Writes all of this, with the trees, for an experiment whose `job.folder` is `folder`. That one
  /// then asks no upstream.
  void freeze(const fs::path& folder) const;

private:
  void thaw(const fs::path& folder);
  git::Upstream& main_upstream() { return m_upstreams.at(m_resolved.upstream.url); }
  git::Upstream& upstream_of(const ArmSpec& arm) {
    return m_upstreams.at(arm.url.empty() ? m_resolved.upstream.url : arm.url);
  }
  void pin_base(const ChosenBase& base);
  /// A patch to review that the base has already is taken out of the baseline.
  void revert_if_present();
  void find_foreign_code();
  void add_commits(const git::Repository& clone, const git::CommitRange& range);
  void inline_submodules(git::Upstream& upstream, ArmRecord& arm);
  PinnedArm pin(ArmSpec& arm);
  /// Nothing if the arm has the change already.
  std::optional<std::string> make_change(git::Upstream& upstream, const ArmRecord& arm,
                                         Change& change);
  void compare_with_baseline(PinnedArm& arm) const;
  void expect_fix(Change& fix);

  Experiment m_resolved;
  Strings m_excluded;
  git::Upstreams& m_upstreams;
  Pins m_pins;
  std::vector<PinnedArm> m_arms;
  /// All but the upstream and the pins that `m_pins` has.
  RunSources m_described{.commits = std::vector<ChangeCommit>{}};
  std::string m_foreign_code;
  Strings m_untracked;
  /// Of the arms' own changes, as they lead from the baseline.
  Strings m_subjects;
  Warnings m_warnings;
  std::map<size_t, std::string> m_thawed_diffs;
};

/// The arms that Sources::freeze() wrote to this folder.
std::vector<ArmRecord> frozen_arms(const fs::path& folder);

}  // namespace ablab
