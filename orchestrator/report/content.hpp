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
  /// The rows that a large table hides, as they show nothing of note.
  std::vector<Row> folded;
  /// The rows of side metrics, except peak memory.
  std::vector<Row> side;
};

/// An operation that became faster or slower, and its row. Both point into an Analysis.
struct MovedOperation {
  const Row* row;
  const OperationChange* change;

  bool operator==(const MovedOperation&) const = default;
};

struct Grid {
  Table table;
  /// The delta of each field of `table`, by row and column; 0 where a field shows none.
  std::vector<std::vector<double>> deltas;
  std::string legend;
};

// What every report shows, in this order.

/// Names the change and says what was found, losses first.
std::string report_title(const Run& run, const Analysis& analysis);
std::string conditions_line(const Run& run);
/// What was compared, such as "3 commits by Ann and uncommitted a.c against 1a2b3c4d5". It applies
/// only if the arms were built from source.
std::string compared_line(const Run& run);
ArrangedRows arrange_rows(const Run& run, const Analysis& analysis);
/// The main table, with a line for each of `rows`.
Table result_table(const Run& run, const std::vector<Row>& rows);
/// The cases that a review screened; empty for other runs. Unless `is_complete`, lines in which
/// nothing stood out are left out.
Grid sweep_grid(const Run& run, const Analysis& analysis, bool is_complete = false);
/// The operations that became faster or slower, losses first. Unless `is_complete`, only the few
/// with the most effect on their rows are listed.
Table operations_table(const Run& run, const Analysis& analysis, bool is_complete = false);
/// The figures of the perplexity test, by their names in JSON. Each has its value in `delta`.
std::map<std::string, Estimate> quality_figures(const Quality& quality);
/// The table has no rows unless bench.perplexity is set.
Table quality_table(const Run& run);
std::vector<Note> list_findings(const Run& run, const Analysis& analysis);

// What Markdown and HTML reports fold away, and text reports show only with --verbose.

Section method_section(const Run& run, const Analysis& analysis);
/// The evidence for each speed row: its pairs, schedule, output check and so on.
Table evidence_table(const Run& run, const Analysis& analysis);
/// Whether a warning is shown only in the details, and not below the table.
bool is_minor(const Warning& warning);
/// A shell script that repeats the run on another machine. Local folders become /path/to/.
std::string repeating_script(const Run& run);

/// The narrow table that a terminal shows while the run goes on.
Table interim_table(const Run& run, const Analysis& analysis);
/// A few words that tell this run's change from another's.
std::string change_name(const Run& run);
/// The delta and name of the most notable row, such as "+6.1% haswell tg128". Losses come first.
std::string headline_delta(const Run& run, const Analysis& analysis);
/// The `summary` in JSON: losses first, then the other verdicts, then the machine and setup.
std::string summary_sentence(const Run& run, const Analysis& analysis);
/// Warns in JSON and CSV that the benchmark was edited or the changed code did not run; else empty.
std::string opening_sentence(const Analysis& analysis);

Strings arm_lines(const Run& run);
std::string machine_line(const Machine& machine);
/// Changed functions, at most `max_count` for a file, then differences in configuration.
std::vector<Section> isolation_sections(const Run& run, size_t max_count);
Section ranking_section(const Run& run, const Analysis& analysis);
Section conditions_section(const Run& run, const Analysis& analysis);

/// Minor warnings, checks, arms, pins, options, predictions, ranking and conditions.
std::vector<Section> setup_sections(const Run& run, const Analysis& analysis);

/// The sentences that every format must show: any corrections, and whether others cannot build it.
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
/// The number that reports give to step `index`, from 1. Steps with a missing release do not count.
size_t step_number(const Bisection& bisection, size_t index);
/// The command that bisects the commits between two releases. Empty unless a bisection of releases
/// has narrowed the culprit down to several commits.
std::string command_toward_source(const Bisection& bisection);
/// Markdown for upstream's bug form, after a bisection of llama.cpp that has found a loss.
std::string bug_form(const Run& run, const Analysis& analysis);
/// How each arm's model placement and settings differ from the baseline's; empty if none do.
std::string placement_differences(const Run& run);
/// Names the first release after the finding's change, and any before it that could not be run.
std::string first_release_text(const Bisection& bisection, const Finding& finding);
std::string step_line(const Bisection& bisection, size_t index);
/// The number in a squashed or merged pull request's subject; empty if there is none.
std::string pull_request_of(const std::string& subject);

std::vector<Row> speed_rows(const Run& run, const Analysis& analysis);
/// The operations that became faster or slower, those with the most effect on their row first.
std::vector<MovedOperation> moved_operations(const Analysis& analysis);
/// The operation's name, worded so that it can be the subject of a sentence.
std::string operation_subject(const Operation& operation);
/// The operation that explains the most of the row's change, with all its shapes added together.
std::optional<FunctionTime> leading_operation(const Row& row);
/// The row's value for Table::priorities: highest for a loss, then for a gain.
int priority_of(const Row& row);
bool has_pairs(const Analysis& analysis);
/// False only for a bisection that took no pairs.
bool shows_table(const Run& run, const Analysis& analysis);
/// Whether tables need a column for the metric.
bool names_metrics(const Run& run);
bool is_duration(const Metric& metric);
/// "faster" or "slower" for a rate or a duration; "better" or "worse" for any other metric.
std::string direction_word(const Metric& metric, bool is_gain);
/// The row's verdict as reports word it, such as "no change".
std::string verdict_text(const Run& run, const Row& row);
std::string short_row_name(const Run& run, const Row& row);
/// The delta is in the metric's own terms, so +2% of a time is slower.
std::string delta_text(const Estimate& estimate);
/// Such as "+1.8% (+1.1 to +2.4)". Without a useful interval, it gives the count of pairs instead.
std::string range_text(const Estimate& estimate);
/// Formats `figure`, the row's baseline or value, with as many decimals as the baseline has.
std::string figure_text(const Row& row, std::optional<double> figure);
std::string cpu_time_text(const CpuTime& time);
std::string prediction_text(const Prediction& prediction);
/// Such as "[+1.1%, +2.4%]"; "-" if there is no interval, or it is too wide to mean anything.
std::string interval_text(const Estimate& estimate);

}  // namespace ablab
