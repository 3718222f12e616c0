#pragma once

#include "bench/output_parts.hpp"
#include "record/run.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Compares what a command prints in the arms of one cell. Only what is the same in all of the
/// baseline's launches counts, so ids and dates drop out with no configuration.
class StableOutput {
public:
  /// Adds the outputs of the pair's launches to the comparison, and removes them from the pair.
  void add(Pair& pair);
  /// Whether a difference that every launch shows would be known by now.
  bool has_enough_pairs() const { return m_launches >= m_misses_to_blame; }
  /// Compares the arm's output with the baseline's. The result is `unchecked` while a difference
  /// could still be chance.
  OutputCheck check(const std::string& rule, const Cell& cell, size_t arm) const;

private:
  /// A difference must show in this many launches, as a random value can repeat once or twice.
  static constexpr size_t k_min_misses = 3;

  /// The launches of one arm in which a part was absent, or differed from its first value.
  struct Misses {
    std::vector<double> errors;
    /// The first miss's line, unless the part was absent, and the number of launches before it.
    std::optional<std::string> line;
    size_t launches_before = 0;
  };
  /// A part that one arm has printed in every launch.
  struct SteadyPart {
    OutputPart first;
    /// By arm.
    std::vector<Misses> misses;
  };
  using SteadyParts = std::map<std::string, SteadyPart>;

  void start_with(const std::vector<OutputParts>& outputs);
  void count_misses(const std::vector<OutputParts>& outputs);
  bool is_certain(const OutputPart& part, const Misses& misses, size_t count) const;

  /// By arm. Other arms hold only the parts that the baseline's first launch lacked.
  std::vector<SteadyParts> m_steady;
  /// The warm-up's outputs, kept until the next pair shows whether they are typical.
  std::vector<OutputParts> m_warm_up;
  size_t m_launches = 0;
  size_t m_misses_to_blame = k_min_misses;
  bool m_baseline_varies = false;
  bool m_bulk_varies = false;
};

}  // namespace ablab
