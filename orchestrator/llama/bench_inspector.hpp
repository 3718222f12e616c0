#pragma once

#include "llama/logits.hpp"
#include "llama/programs.hpp"

namespace ablab::llama {

/// Compares the logits and the operations of the arms' llama-bench in a cell, and profiles its
/// timed part.
class BenchInspector {
public:
  explicit BenchInspector(const Programs& programs);

  std::vector<ArmInspection> inspect(const InspectionRequest& request);
  /// By arm.
  std::vector<Profile> profile_once(const InspectionRequest& request, size_t repetitions) const;
  /// Why a preloaded library cannot follow the arms; empty if it can.
  std::string why_unreachable(const std::string& tier) const;
  /// Whether all arms can be in memory at once, even if each needs much more than is usual.
  bool surely_fits(const Cell& cell) const;

private:
  struct Test {
    Cell cell;
    size_t repetitions = 1;
    /// These replace the cell's own.
    Strings flags;
    /// Whether it stands in for the sizes and depths that are not timed.
    bool is_odd = false;
    bool skips_depth = false;
  };
  struct Recording {
    Logits logits;
    std::string failure;
  };

  /// Gives all arms the same tokens, and tells the hooks which steps are not timed.
  void adjust(Command& command, const Test& test) const;
  /// Makes the launch save its logits.
  void instrument(UntimedLaunch& launch, const Test& test) const;
  /// With a `profile`, it is added to.
  Recording record(const InspectionRequest& request, const Test& test, size_t arm,
                   Profile* profile = nullptr) const;
  /// Profiles all arms in the same moments, since a busy neighbour slows some functions more than
  /// others. Empty if they cannot run in lockstep, or one fails.
  std::vector<Recording> record_in_lockstep(const InspectionRequest& request, const Test& test,
                                            std::vector<ArmInspection>& profiled) const;
  /// By arm. With `profiled`, the same launches are profiled.
  std::vector<Recording> record_all(const InspectionRequest& request, const Test& test,
                                    std::vector<ArmInspection>* profiled) const;
  ArmInspection compare_operations(const InspectionRequest& request, const Test& test,
                                   size_t arm) const;
  /// By arm; the baseline's output is `unchecked` if it fails.
  std::vector<ArmInspection> compare(const InspectionRequest& request, const Test& test,
                                     std::vector<ArmInspection>* profiled = nullptr) const;
  /// The largest error that rounding can explain in this test, as far as `error` needs it.
  double calibrate(const InspectionRequest& request, const Test& test, const Logits& baseline,
                   double error) const;

  const Programs& m_programs;
  uint64_t m_seed;
  uint64_t m_available_bytes;
  bool m_skips_warm_up;
  /// Cells that differ only in their test share the check at an odd size.
  std::map<std::tuple<std::string, std::string, int, Options>, std::vector<ArmInspection>>
      m_odd_checks;
};

}  // namespace ablab::llama
