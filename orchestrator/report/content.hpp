#pragma once

#include <span>

#include "base/table.hpp"
#include "record/result.hpp"

// What a report says, as plain text that each format lays out and escapes.

namespace ablab {

struct Section {
  std::string title;
  Strings lines;
};

/// One of the points below the table.
struct Note {
  std::string label;
  std::string text;
};

struct ArrangedRows {
  std::vector<Row> shown;
  /// Of a large table, those with no news.
  std::vector<Row> folded;
  /// Those of side metrics, but for peak memory.
  std::vector<Row> side;
};

/// These point into an analysis.
struct MovedOperation {
  const Row* row;
  const OperationChange* change;

  bool operator==(const MovedOperation&) const = default;
};

struct Grid {
  Table table;
  /// For each of the table's fields, the change that it shows, or else 0.
  std::vector<std::vector<double>> deltas;
  std::string legend;
};

// What every report shows, in this order.

/// The change and what was found, losses first.
std::string report_title(const Run& run, const Analysis& analysis);
std::string conditions_line(const Run& run);
/// Such as "3 commits by Ann and uncommitted a.c against 1a2b3c4d5". For arms that were built.
std::string compared_line(const Run& run);
ArrangedRows arrange_rows(const Run& run, const Analysis& analysis);
/// A line for each of `rows`.
Table result_table(const Run& run, const std::vector<Row>& rows);
/// What a review screened; empty for other runs. Unless it is complete, it leaves out the lines
/// in which nothing stood out.
Grid sweep_grid(const Run& run, const Analysis& analysis, bool is_complete = false);
/// Those that moved, losses first. Unless it is complete, it has only the weightiest.
Table operations_table(const Run& run, const Analysis& analysis, bool is_complete = false);
/// By their names in JSON, each with its value as `delta`.
std::map<std::string, Estimate> quality_figures(const Quality& quality);
/// Has no rows without bench.perplexity.
Table quality_table(const Run& run);
std::vector<Note> list_findings(const Run& run, const Analysis& analysis);

// What is folded away, or behind --verbose.

Section method_section(const Run& run, const Analysis& analysis);
/// What each speed row rests on.
Table evidence_table(const Run& run, const Analysis& analysis);
/// Whether a warning is left out of the findings.
bool is_minor(const Warning& warning);
/// Shell commands that need nothing from this machine.
std::string repeating_script(const Run& run);

/// What fits on a line while the run goes on.
Table interim_table(const Run& run, const Analysis& analysis);
/// A few words that tell this run's change from another's.
std::string change_name(const Run& run);
/// The row that says the most, such as "+6.1% haswell tg128".
std::string headline_delta(const Run& run, const Analysis& analysis);
/// For JSON: losses first, then the rest, then what was covered.
std::string summary_sentence(const Run& run, const Analysis& analysis);
/// What JSON and CSV say before anything else; usually empty.
std::string opening_sentence(const Analysis& analysis);

Strings arm_lines(const Run& run);
std::string machine_line(const Machine& machine);
/// Changed functions, at most `max_count` for a file, then differences in configuration.
std::vector<Section> isolation_sections(const Run& run, size_t max_count);
Section ranking_section(const Run& run, const Analysis& analysis);
Section conditions_section(const Run& run, const Analysis& analysis);

/// Minor warnings, checks, arms, pins, options, predictions, ranking and conditions.
std::vector<Section> setup_sections(const Run& run, const Analysis& analysis);

/// What no report may leave out: corrections, and that others cannot build it.
Strings caveats(const Run& run);
Strings correction_lines(const Run& run);
std::string unpublished_line(const Run& run);
Section pins_section(const Run& run);
Section checks_section(const Run& run);

/// A column of deltas for each result.
Table overview_table(std::span<const Result> results);
Strings overview_notes(std::span<const Result> results);

/// A bisection's findings; no lines for an ordinary run.
Section bisection_section(const Run& run);
Table trail_table(const Bisection& bisection);
/// Builds that have no release are not counted.
size_t step_number(const Bisection& bisection, size_t index);
/// For a culprit that lies between two releases; otherwise empty.
std::string command_toward_source(const Bisection& bisection);
/// Markdown for upstream's bug form, after a bisection of llama.cpp that has found a loss.
std::string bug_form(const Run& run, const Analysis& analysis);
/// How each arm's placement differs from the baseline's; empty if none does.
std::string placement_differences(const Run& run);
std::string step_line(const Bisection& bisection, size_t index);
/// The number in a squashed or merged pull request's subject; empty if there is none.
std::string pull_request_of(const std::string& subject);

std::vector<Row> speed_rows(const Run& run, const Analysis& analysis);
/// Those that move their row the most come first.
std::vector<MovedOperation> moved_operations(const Analysis& analysis);
/// The same as the subject of a sentence.
std::string operation_subject(const Operation& operation);
/// The operation, in all its shapes, that adds the most in the direction in which the row moved.
std::optional<FunctionTime> leading_operation(const Row& row);
/// For Table::priorities: losses first, then gains.
int priority_of(const Row& row);
bool has_pairs(const Analysis& analysis);
/// A bisection may have needed no pairs.
bool shows_table(const Run& run, const Analysis& analysis);
/// Whether tables need a column for the metric.
bool names_metrics(const Run& run);
bool is_duration(const Metric& metric);
/// "faster" or "slower"; for what is no speed, "better" or "worse".
std::string direction_word(const Metric& metric, bool is_gain);
/// In the reader's words, such as "no change".
std::string verdict_text(const Run& run, const Row& row);
std::string short_row_name(const Run& run, const Row& row);
std::string delta_text(const Estimate& estimate);
/// "+1.8% (+1.1 to +2.4)", or with the count of pairs if the range says nothing.
std::string range_text(const Estimate& estimate);
/// The row's baseline or value, in the baseline's scale.
std::string figure_text(const Row& row, std::optional<double> figure);
std::string cpu_time_text(const CpuTime& time);
std::string prediction_text(const Prediction& prediction);
/// "[+1.1%, +2.4%]", or "-" without one.
std::string interval_text(const Estimate& estimate);

}  // namespace ablab
