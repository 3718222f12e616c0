#pragma once

#include "bench/driver.hpp"
#include "host/load.hpp"

namespace ablab {

/// Carries out the planner's steps.
class Launcher {
public:
  Launcher(const Run& run, Driver& driver, fs::path scratch, fs::path log);

  /// Throws a StepError with the command and its output if a launch gives no sample.
  /// The caller fills in `start_s`.
  Pair take_pair(const Step& step);

private:
  Pair try_pair(const Step& step);
  Launch read(const Step& step, size_t arm, const Command& command, const TimedLaunch& timed);
  [[noreturn]] void fail(const Step& step, size_t arm, const Command& command,
                         const Finished& finished, const std::string& cause) const;

  const Run& m_run;
  Driver& m_driver;
  fs::path m_scratch;
  fs::path m_log;
  LoadMeter m_load;
};

}  // namespace ablab
