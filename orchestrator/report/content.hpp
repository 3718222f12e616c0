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
  /// The rows of secondary metrics (Metric::side), except peak memory.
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
/// The table of cases that `review` measured briefly; empty for other runs. With `is_complete`, it
/// also has the lines that show no notable change.
Grid sweep_grid(const Run& run, const Analysis& analysis, bool is_complete = false);
/// The ggml operations that became faster or slower, losses first. With `is_complete`, it lists all
/// of them. Otherwise it lists the few with the most effect.
Table operations_table(const Run& run, const Analysis& analysis, bool is_complete = false);
/// The perplexity test's figures, keyed by JSON name. Despite its name, each Estimate's `delta`
/// holds the plain value, such as the perplexity.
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
/// A short name for the change that the run tested.
std::string change_name(const Run& run);
/// The delta and name of the most notable row, such as "+6.1% haswell tg128". Losses come first.
std::string headline_delta(const Run& run, const Analysis& analysis);
/// The `summary` in JSON: losses first, then the other verdicts, then the machine and setup.
std::string summary_sentence(const Run& run, const Analysis& analysis);
/// A warning for JSON and CSV. It says that the change edits the benchmark itself, or that the
/// changed code never ran. Empty if neither is so.
std::string opening_sentence(const Analysis& analysis);

Strings arm_lines(const Run& run);
std::string machine_line(const Machine& machine);
/// Lists the changed functions (up to `max_count` per file), then the build settings that differ.
std::vector<Section> isolation_sections(const Run& run, size_t max_count);
Section ranking_section(const Run& run, const Analysis& analysis);
Section conditions_section(const Run& run, const Analysis& analysis);

/// Minor warnings, checks, arms, pins, options, predictions, ranking and conditions.
std::vector<Section> setup_sections(const Run& run, const Analysis& analysis);

/// Notices that every format must show: corrections, and a warning if the source is unpublished.
Strings caveats(const Run& run);
Strings correction_lines(const Run& run);
std::string unpublished_line(const Run& run);
Section pins_section(const Run& run);
Section checks_section(const Run& run);

/// A table that shows the results side by side, with one column of deltas each.
Table overview_table(std::span<const Result> results);
Strings overview_notes(std::span<const Result> results);

/// A bisection's findings; no lines for an ordinary run.
Section bisection_section(const Run& run);
Table trail_table(const Bisection& bisection);
/// The step's number in reports, from 1. Steps that found no release to test are not numbered.
size_t step_number(const Bisection& bisection, size_t index);
/// After a bisection of releases, the `ablab bisect` command that searches the commits between the
/// last good and the first bad release. Empty if there is nothing to search.
std::string command_toward_source(const Bisection& bisection);
/// Markdown for llama.cpp's bug report form, once a bisection has found a loss.
std::string bug_form(const Run& run, const Analysis& analysis);
/// How each arm differs from the baseline in where it loaded the model (such as CPU or GPU) and in
/// the settings that it chose. Empty if no arm differs.
std::string placement_differences(const Run& run);
/// Names the first release known to have the change. Also names earlier releases that might have
/// the change but could not be run.
std::string first_release_text(const Bisection& bisection, const Finding& finding);
std::string step_line(const Bisection& bisection, size_t index);
/// The number in a squashed or merged pull request's subject; empty if there is none.
std::string pull_request_of(const std::string& subject);

std::vector<Row> speed_rows(const Run& run, const Analysis& analysis);
/// The operations that became faster or slower, those with the most effect on their row first.
std::vector<MovedOperation> moved_operations(const Analysis& analysis);
/// The operation's name, worded so that it can be the subject of a sentence.
std::string operation_subject(const Operation& operation);
/// The operation that explains the most of the row's change. Times are summed over tensor shapes.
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
/// The sign follows the metric: +2% means slower for a time, and faster for a rate.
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
