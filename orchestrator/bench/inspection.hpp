#pragma once

#include "bench/trial.hpp"
#include "profile/profile.hpp"

// Launches that are not timed, which show where a cell's time goes and what it computes.

namespace ablab {

using MakeTrial = std::function<Trial(const TrialRequest&)>;

struct InspectionRequest {
  const Cell& cell;
  size_t index;
  /// Whether to profile. It is false if all arms have identical programs and libraries.
  bool wants_profiles;
  const MakeTrial& make_trial;
  ProfileReader& reader;
  fs::path scratch;
  fs::path log;
  double timeout_s;
  /// For each arm, the original paths of the files that a launch loads.
  std::vector<NamedFiles> files;
};

struct ArmInspection {
  Profile profile;
  /// How the arm's output compares with the baseline's.
  OutputCheck output;
  /// Why a launch failed unexpectedly; empty if none did.
  std::string failure;
  /// If a ggml operation gave a wrong result, `reproduction` is a script that shows the error.
  /// `library` names the embedded library that must be saved beside the script.
  std::string reproduction;
  std::string library;
};

/// An untimed launch of one arm, set up exactly like a timed launch.
class UntimedLaunch {
public:
  UntimedLaunch(const InspectionRequest& request, Cell cell, size_t arm, size_t repetitions);

  Command& command() { return m_trial.command; }
  const fs::path& folder() const { return m_folder.path(); }
  /// Shell commands that repeat this launch, including any edits made through command().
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

/// Profiles whole launches of each arm. This is the default for all kinds of benchmark.
std::vector<ArmInspection> profile_launches(const InspectionRequest& request);

/// The largest error that bench.output allows; nothing if the rule sets no explicit limit.
std::optional<double> given_limit(const std::string& rule);
/// Classifies an arm's output as identical, close or different, given its worst error.
OutputCheck judge_error(double error, double limit);

/// Whether `rule`, the value of bench.output, requires this arm's output to match the baseline's.
bool must_agree(const std::string& rule, const Cell& cell, size_t arm);

}  // namespace ablab
