#pragma once

#include "gpu/nvidia.hpp"
#include "pipeline/stages.hpp"
#include "platform/load.hpp"

namespace ablab {

/// Thrown when a pair gives no sample. The message describes the first launch that failed.
class LaunchError : public OperationError {
public:
  LaunchError(const OperationError& error, FailedPair its_pair, bool its_is_final)
      : OperationError(error), pair(std::move(its_pair)), is_final(its_is_final) {}

  FailedPair pair;
  /// Whether measuring must stop, because dropping this pair and going on would bias the result.
  bool is_final;
};

/// Launches and times the pairs that the planner asks for.
class Launcher {
public:
  Launcher(const PreparedExperiment& prepared, fs::path scratch, fs::path log);

  /// Throws a LaunchError with the command and its output if a launch gives no sample.
  /// The caller fills in `start_s`.
  Pair take_pair(const PairPlan& plan, Warnings& warnings);

private:
  /// A benchmark may need a separate launch for each group of metrics. This runs one pair for each
  /// group, and merges the results.
  Pair try_parts(const PairPlan& plan, Warnings& warnings);
  Pair try_pair(const PairPlan& plan, Warnings& warnings);
  /// Throws BadOutput if the launch failed or gave no sample.
  Launch read(const PairPlan& plan, const Trial& trial, const TimedLaunch& timed,
              Warnings& warnings) const;
  LaunchError error_for(const PairPlan& plan, size_t arm, const Command& command,
                        const ProcessResult& finished, const BadOutput& error) const;

  const PreparedExperiment& m_prepared;
  fs::path m_scratch;
  fs::path m_log;
  LoadMeter m_load;
  gpu::Monitor m_gpus;
};

}  // namespace ablab
