#pragma once

#include <functional>
#include "base/error.hpp"
#include "source/base.hpp"
#include "source/pins.hpp"

namespace ablab {

/// The change would do nothing, for example because the base already contains it.
class NoChange : public OperationError {
public:
  using OperationError::OperationError;
};

/// An arm whose sources are resolved to a commit. A prebuilt arm has no upstream, clone or tree.
struct PinnedArm {
  git::Upstream* upstream = nullptr;
  const git::Repository* clone = nullptr;
  ArmRecord record;
  /// The tree without the excluded paths, which is all that a build can see.
  std::string visible_tree;
  Strings changed_files;
};

/// A callback that returns paths to exclude, in addition to those in the `upstream.exclude`
/// setting. Its argument tests whether a path exists in the base commit.
using DefaultExclusions = std::function<Strings(const std::function<bool(const std::string&)>&)>;

/// An experiment's refs and changes, each resolved to a commit.
class Sources {
public:
  /// Throws OperationError if a ref is unknown, or a change conflicts or changes nothing. Throws
  /// Refusal if a commit is unpublished, or is not what the experiment requires.
  Sources(const Experiment& experiment, const DefaultExclusions& exclusions,
          git::Upstreams& upstreams);

  const std::vector<PinnedArm>& arms() const { return m_arms; }
  /// The diff from the baseline to this arm. It omits untracked files, to keep them out of reports.
  std::string diff(size_t index) const;
  /// Maps each arm's index to its diff from the last published commit. Empty if all code is public.
  std::map<size_t, std::string> unpublished_diffs() const;
  const Strings& excluded() const { return m_excluded; }
  /// The experiment with full commit ids in the place of refs, ranges and pull requests.
  const Experiment& resolved() const { return m_resolved; }
  /// Describes any unmerged code by other people in the arms. Empty if there is none.
  const std::string& foreign_code() const { return m_foreign_code; }
  /// Fills in the upstream, pins, uncommitted files, fixes and warnings.
  void describe(Run& run) const;
  /// Saves the resolved sources and their trees in `folder`. A batch job can then load them without
  /// access to the upstream.
  void freeze(const fs::path& folder) const;

private:
  void thaw(const fs::path& folder);
  git::Upstream& main_upstream() { return m_upstreams.at(m_resolved.upstream.url); }
  git::Upstream& upstream_of(const ArmSpec& arm) {
    return m_upstreams.at(arm.url.empty() ? m_resolved.upstream.url : arm.url);
  }
  void pin_base(const ChosenBase& base);
  /// Handles a patch under review that the base already contains. The baseline then becomes the
  /// base with the patch reverted, and the other arm becomes the unchanged base.
  void revert_if_present();
  void find_foreign_code();
  void add_commits(const git::Repository& clone, const git::CommitRange& range);
  void inline_submodules(git::Upstream& upstream, ArmRecord& arm);
  PinnedArm pin(ArmSpec& arm);
  /// Returns the arm's tree after the change, or nothing if the arm already has the change.
  std::optional<std::string> make_change(git::Upstream& upstream, const ArmRecord& arm,
                                         Change& change);
  void compare_with_baseline(PinnedArm& arm) const;
  void expect_fix(Change& fix);

  Experiment m_resolved;
  Strings m_excluded;
  git::Upstreams& m_upstreams;
  Pins m_pins;
  std::vector<PinnedArm> m_arms;
  /// What describe() copies into the Run, apart from the upstream, pins and warnings.
  RunSources m_described{.commits = std::vector<ChangeCommit>{}};
  std::string m_foreign_code;
  Strings m_untracked;
  /// A title for each change under test, such as a commit's subject line.
  Strings m_subjects;
  Warnings m_warnings;
  std::map<size_t, std::string> m_thawed_diffs;
};

/// The arms that Sources::freeze() wrote to this folder.
std::vector<ArmRecord> frozen_arms(const fs::path& folder);

}  // namespace ablab
