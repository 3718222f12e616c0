#pragma once

#include "host/load.hpp"
#include "lab/lab.hpp"

namespace ablab {

/// A launch gave no sample.
class LaunchError : public StepError {
public:
  LaunchError(const StepError& error, size_t its_cell, size_t its_arm, const Finished& finished)
      : StepError(error), cell(its_cell), arm(its_arm), timed_out(finished.timed_out) {}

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
  Pair take_pair(const Step& step);

private:
  Pair try_pair(const Step& step);
  Launch read(const Step& step, size_t arm, const Command& command, const TimedLaunch& timed);
  [[noreturn]] void fail(const Step& step, size_t arm, const Command& command,
                         const Finished& finished, const std::string& cause) const;

  Lab& m_lab;
  const Run& m_run;
  fs::path m_log;
  LoadMeter m_load;
};

}  // namespace ablab
