#pragma once

#include "record/run.hpp"
#include "record/samples.hpp"

namespace ablab {

/// Compares what a command prints in the arms of one cell. Only what is the same in all of the
/// baseline's launches counts, so times, ids and dates drop out with no configuration.
class StableOutput {
public:
  /// Takes the launches' outputs out of the pair.
  void add(Pair& pair);
  bool has_enough_pairs() const { return m_pairs >= 2; }
  OutputCheck check(const std::string& rule, const Cell& cell, size_t arm) const;

private:
  /// A line, a word with digits in a line, or all of the output, as an arm first printed it.
  struct Part {
    std::string text;
    /// For messages.
    std::string line;
    /// Such a part must agree too, but says nothing of the work if it does.
    bool is_label = false;
    size_t repeats = 0;
  };
  using Parts = std::map<std::string, Part>;

  static Parts parts_of(const Launch& launch);
  /// What the parts that `one` always prints are in `other`: the largest error of a number, and a
  /// description of the worst difference.
  std::pair<double, std::string> compare(size_t one, size_t other) const;

  /// By arm.
  std::vector<Parts> m_parts;
  size_t m_pairs = 0;
};

}  // namespace ablab
