#pragma once

#include "bench/trial.hpp"
#include "profile/profile.hpp"

// Launches that are not timed, which show where a cell's time goes and what it computes.

namespace ablab {

using MakeTrial = std::function<Trial(const TrialRequest&)>;

struct InspectionRequest {
  const Cell& cell;
  size_t index;
  /// False if no arm's programs or libraries differ from the baseline's.
  bool wants_profiles;
  const MakeTrial& make_trial;
  ProfileReader& reader;
  fs::path scratch;
  fs::path log;
  double timeout_s;
  /// By arm, the originals of the files that a launch loads.
  std::vector<NamedFiles> files;
};

struct ArmInspection {
  Profile profile;
  /// Against the baseline.
  OutputCheck output;
  /// How a launch failed that should have worked, if one did.
  std::string failure;
  /// A script that shows the wrong operation, if there is one, and the embedded library that must
  /// lie beside it.
  std::string reproduction;
  std::string library;
};

/// One launch of an arm that is staged like a timed one.
class UntimedLaunch {
public:
  UntimedLaunch(const InspectionRequest& request, Cell cell, size_t arm, size_t repetitions);

  Command& command() { return m_trial.command; }
  const fs::path& folder() const { return m_folder.path(); }
  /// Those of rerun_script.hpp, for the command as it is now.
  std::string shell_commands() const;
  ProcessResult run();
  ProcessResult run_profiled(Sampling sampling, Profile& profile);

private:
  const InspectionRequest& m_request;
  Cell m_cell;
  size_t m_arm;
  PairPlan m_plan;
  ScratchFolder m_folder;
  Trial m_trial;
};

/// Profiles whole launches of each arm, for a kind that has no better way.
std::vector<ArmInspection> profile_launches(const InspectionRequest& request);

/// The largest error that bench.output allows; nothing if it allows what rounding explains.
std::optional<double> given_limit(const std::string& rule);
/// The check of an arm's output, given its worst error.
OutputCheck judge_error(double error, double limit);

/// Whether bench.output asks that this arm's output be the baseline's.
bool must_agree(const std::string& rule, const Cell& cell, size_t arm);

}  // namespace ablab
