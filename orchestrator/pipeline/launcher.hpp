#pragma once

#include "pipeline/stages.hpp"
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

/// Takes the pairs that the planner asks for.
class Launcher {
public:
  Launcher(const PreparedExperiment& prepared, fs::path scratch, fs::path log)
      : m_prepared(prepared), m_scratch(std::move(scratch)), m_log(std::move(log)) {}

  /// Throws a LaunchError with the command and its output if a launch gives no sample.
  /// The caller fills in `start_s`.
  Pair take_pair(const PairPlan& plan, Warnings& warnings);

private:
  Pair try_pair(const PairPlan& plan, Warnings& warnings);
  Launch read(const PairPlan& plan, size_t arm, const Trial& trial, const TimedLaunch& timed,
              Warnings& warnings) const;
  [[noreturn]] void fail(const PairPlan& plan, size_t arm, const Command& command,
                         const ProcessResult& finished, const std::string& cause) const;

  const PreparedExperiment& m_prepared;
  fs::path m_scratch;
  fs::path m_log;
  LoadMeter m_load;
};

}  // namespace ablab
