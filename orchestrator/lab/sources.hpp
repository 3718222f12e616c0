#pragma once

#include <map>

#include "git/upstream.hpp"

namespace ablab {

/// An arm's commit. All is empty for a prebuilt arm.
struct PinnedArm {
  const git::Repository* clone = nullptr;
  ArmRecord record;
  /// The tree without the excluded paths, which is all that a build can see.
  std::string visible_tree;
  Strings changed_files;
};

/// The first stage: every ref and change of an experiment becomes a commit.
class Sources {
public:
  /// Throws StepError if a ref is unknown, or a change conflicts or changes nothing, and Refusal
  /// if upstream.commit does not match.
  Sources(const Experiment& experiment, Strings excluded, fs::path clones, Observer& observer);

  const std::vector<PinnedArm>& arms() const { return m_arms; }
  /// From the baseline to this arm.
  std::string diff(size_t index) const;
  const Strings& excluded() const { return m_excluded; }
  /// The experiment with full commit ids in the place of refs, ranges and pull requests.
  const Experiment& resolved() const { return m_resolved; }
  std::string label() const;
  Warnings warnings() const;

private:
  git::Upstream& upstream_at(const std::string& url);
  std::string default_base();
  PinnedArm pin(ArmSpec& arm);
  /// Nothing if the arm has the change already.
  std::optional<std::string> make_change(git::Upstream& upstream, const ArmRecord& arm,
                                         Change& change);
  void compare_with_baseline(PinnedArm& arm) const;

  Experiment m_resolved;
  Strings m_excluded;
  fs::path m_clones;
  Observer& m_observer;
  std::map<std::string, git::Upstream> m_upstreams;
  std::vector<PinnedArm> m_arms;
};

}  // namespace ablab
