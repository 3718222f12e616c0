#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cmath>
#include <map>

#include "judge/doubt.hpp"
#include "judge/evidence.hpp"

namespace ablab {

/// What a cell's rows still need, and what they have shown so far.
struct Needs {
  /// For each remedy, the metrics whose rows need it.
  std::map<Remedy, std::vector<size_t>> remedies;
  /// The metrics that need more pairs and seem to differ between the arms.
  std::vector<size_t> suspects;
  /// Some row is worse.
  bool has_lost = false;
  /// Some row is better or worse, or some operation's time has changed by a large amount.
  bool has_news = false;
  /// Some row is undecided, and either has fewer than min_pairs pairs or hints at a clear change.
  bool is_pending = false;
  /// No row can get a verdict, however long it is timed.
  bool is_futile = true;
  /// The shortest estimated time until an undecided but promising row gets its verdict.
  double to_verdict_s = HUGE_VAL;
  /// Every row is decided or precise, so more pairs can add little.
  bool can_wait = true;
};

/// Gives each row the verdict that its confidence interval implies, unless a doubt forbids it.
class Judge {
public:
  /// Keeps references to both arguments, which must outlive the judge.
  Judge(const Run& run, const Samples& samples);

  /// Call this when a cell's samples or inspections have changed. Returns true if the other cells
  /// must be judged again too.
  bool update(size_t cell);

  Evidence evidence(size_t cell) const { return {m_run, cell, m_samples[cell], m_table}; }

  Needs needs_of(size_t cell) const;

  /// The status, the rows with their estimates and judgements, and a warning for each doubt.
  Analysis judge_table() const;

  /// Restores the stored judgement of a row of result.json. The other fields of `row` must be set.
  static Judgement recall(const Run& run, const Row& row, const nlohmann::json& stored,
                          const Warnings& warnings);
  static Judgement recall_operation(const nlohmann::json& stored);

private:
  struct Ruling;

  /// The doubts that apply to all of an arm's rows in the cell.
  Doubts doubts_about(const Evidence& evidence, size_t arm) const;
  static Ruling judge_row(const Evidence& evidence, Contrast contrast, Doubts doubts);
  /// `doubts` are the row's general doubts, which apply to each of its operations too.
  static std::vector<OperationChange> judge_operations(const Evidence& evidence, size_t arm,
                                                       const Doubts& doubts);
  static Judgement make_judgement(const Run& run, const Row& row, Verdict verdict, Strings doubts,
                                  bool is_on_margin);

  const Run& m_run;
  const Samples& m_samples;
  TableStatistics m_table;
  /// By arm.
  std::vector<Doubts> m_output_doubts;
};

}  // namespace ablab
