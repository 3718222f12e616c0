#pragma once

#include "bench/output_parts.hpp"
#include "record/run.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Compares what a command prints in the arms of one cell. Text that varies between the baseline's
/// own launches, such as ids and dates, is ignored automatically.
class StableOutput {
public:
  /// Adds the outputs of the pair's launches to the comparison, and removes them from the pair.
  void add(Pair& pair);
  /// Whether enough pairs were added to confirm a difference that appears in every launch.
  bool has_enough_pairs() const { return m_launches >= m_misses_to_blame; }
  /// Compares the arm's output with the baseline's. The result is `unchecked` while a difference
  /// could still be chance.
  OutputCheck check(const std::string& rule, const Cell& cell, size_t arm) const;

private:
  /// A difference must show in this many launches. With fewer, a random value could look constant.
  static constexpr size_t k_min_misses = 3;

  /// The launches of one arm in which a part was absent, or differed from its first value.
  struct Misses {
    std::vector<double> errors;
    /// The line printed at the first miss, if any, and how many launches came before that miss.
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

  /// By arm. Entry 0 has the baseline's parts. The others have only parts that the baseline lacks.
  std::vector<SteadyParts> m_steady;
  /// The warm-up's outputs, kept until the next pair shows whether they are typical.
  std::vector<OutputParts> m_warm_up;
  size_t m_launches = 0;
  size_t m_misses_to_blame = k_min_misses;
  bool m_baseline_varies = false;
  bool m_bulk_varies = false;
};

}  // namespace ablab
