#pragma once

#include "llama/logits.hpp"
#include "llama/programs.hpp"

namespace ablab::llama {

/// Checks that each arm's llama-bench computes the same results as the baseline's, and profiles it.
/// The check runs the cell's own test and one extra test with odd sizes. It misses a fault that
/// occurs only at other batch sizes.
class BenchInspector {
public:
  explicit BenchInspector(const Programs& programs);

  std::vector<ArmInspection> inspect(const InspectionRequest& request);
  /// Returns one profile per arm.
  std::vector<Profile> profile_once(const InspectionRequest& request, size_t repetitions) const;
  /// Returns why ablab's preloaded hooks cannot work in some arm; empty if they work in all.
  std::string why_unreachable(const std::string& tier) const;
  /// Whether all arms fit in memory at once, even if each needs much more than usual.
  bool surely_fits(const Cell& cell) const;

private:
  struct Test {
    Cell cell;
    size_t repetitions = 1;
    /// Flags that override the cell's own.
    Strings flags;
    /// Whether this is the extra odd-size test, which covers sizes and depths that are not timed.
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
  /// Runs one arm and returns its logits. Adds the launch's samples to `profile`, if given.
  Recording record(const InspectionRequest& request, const Test& test, size_t arm,
                   Profile* profile = nullptr) const;
  /// Profiles all arms in lockstep (short alternating turns), so that background load distorts all
  /// the profiles alike. Returns nothing if lockstep is impossible or an arm fails.
  std::vector<Recording> record_in_lockstep(const InspectionRequest& request, const Test& test,
                                            std::vector<ArmInspection>& profiled) const;
  /// Returns one recording per arm. If `profiled` is given, the same launches are also profiled.
  std::vector<Recording> record_all(const InspectionRequest& request, const Test& test,
                                    std::vector<ArmInspection>* profiled) const;
  ArmInspection compare_operations(const InspectionRequest& request, const Test& test,
                                   size_t arm) const;
  /// Returns one result per arm. If the baseline fails, every output is `unchecked`.
  std::vector<ArmInspection> compare(const InspectionRequest& request, const Test& test,
                                     std::vector<ArmInspection>* profiled = nullptr) const;
  /// Returns a limit on the error in the logits that rounding can cause in this test. Stops
  /// measuring as soon as the limit reaches `error`, the error that is being judged.
  double calibrate(const InspectionRequest& request, const Test& test, const Logits& baseline,
                   double error) const;

  const Programs& m_programs;
  uint64_t m_seed;
  uint64_t m_available_bytes;
  bool m_skips_warm_up;
  /// Cached results of the odd-size test, by tier, model, thread count and parameters.
  std::map<std::tuple<std::string, std::string, int, Options>, std::vector<ArmInspection>>
      m_odd_checks;
};

}  // namespace ablab::llama
