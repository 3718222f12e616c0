#pragma once

#include "pipeline/lab.hpp"
#include "platform/load.hpp"

namespace ablab {

/// A launch gave no sample.
class LaunchError : public OperationError {
public:
  LaunchError(const OperationError& error, size_t its_cell, size_t its_arm,
              const ProcessResult& finished)
      : OperationError(error), cell(its_cell), arm(its_arm), timed_out(finished.timed_out) {}

  size_t cell;
  size_t arm;
  bool timed_out;
};

/// Carries out the planner's steps.
class Launcher {
public:
  Launcher(Lab& lab, fs::path log);

  /// Throws a LaunchError with the command and its output if a launch gives no sample.
  /// The caller fills in `start_s`.
  Pair take_pair(const PairPlan& step);

private:
  Pair try_pair(const PairPlan& step);
  Launch read(const PairPlan& step, size_t arm, const Command& command, const TimedLaunch& timed);
  [[noreturn]] void fail(const PairPlan& step, size_t arm, const Command& command,
                         const ProcessResult& finished, const std::string& cause) const;

  Lab& m_lab;
  const Run& m_run;
  fs::path m_log;
  LoadMeter m_load;
};

}  // namespace ablab
