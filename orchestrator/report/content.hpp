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

/// A line for each row, with its cell's peak memory beside it.
Table result_table(const Run& run, const Analysis& analysis);
/// What fits on a line while the run goes on.
Table interim_table(const Run& run, const Analysis& analysis);
/// The same rows in the habit of llama.cpp's maintainers: model, test, t/s of each arm, speedup.
Table compact_table(const Run& run, const Analysis& analysis);
/// For a server: a line for each arm and a column for each workload. Otherwise it has no rows.
Table arms_table(const Run& run, const Analysis& analysis);
/// One sentence: losses first, then the rest, then what was covered.
std::string summary_sentence(const Run& run, const Analysis& analysis);
/// A few words that tell this run's change from another's.
std::string change_name(const Run& run);
/// The row that says the most, such as "+6.1% haswell tg128".
std::string headline_delta(const Run& run, const Analysis& analysis);
/// What a report must say before anything else; usually empty.
std::string opening_sentence(const Run& run);
/// The output, the changed code, the cause and the link layouts, or why each was not checked.
Section inspection_section(const Run& run, const Analysis& analysis);
/// What a reader needs in order to read the table.
Strings table_notes(const Run& run, const Analysis& analysis);

Strings arm_lines(const Run& run);
std::string machine_line(const Machine& machine);
/// Changed functions, at most `max_count` for a file, then differences in configuration.
std::vector<Section> isolation_sections(const Run& run, size_t max_count);
Section ranking_section(const Run& run, const Analysis& analysis);
Section conditions_section(const Run& run, const Analysis& analysis);

/// What each arm has that not all have.
Section differences_section(const Run& run);
Section warnings_section(const Analysis& analysis);
/// Arms, pins, options, predictions, ranking and conditions.
std::vector<Section> setup_sections(const Run& run, const Analysis& analysis);

/// What no report may leave out: corrections, and that others cannot build it.
Strings caveats(const Run& run);
/// The opening sentence, if there is one, and the caveats.
Strings leading_lines(const Run& run);
Strings correction_lines(const Run& run);
std::string unpublished_line(const Run& run);
Section pins_section(const Run& run);
Section checks_section(const Run& run);
/// For the experiment.yaml of the result.
std::string reproducing_command(const Run& run);

/// A column of deltas for each result.
Table overview_table(std::span<const Result> results);
Strings overview_notes(std::span<const Result> results);

/// A bisection's findings; no lines for an ordinary run.
Section bisection_section(const Run& run);
Table trail_table(const Bisection& bisection);
std::string step_line(const Bisection& bisection, size_t index);
/// The number in a squashed or merged pull request's subject; empty if there is none.
std::string pull_request_of(const std::string& subject);

std::vector<Row> speed_rows(const Run& run, const Analysis& analysis);
/// For Table::priorities: losses first, then gains.
int priority_of(const Row& row);
bool has_pairs(const Analysis& analysis);
/// A bisection may have needed no pairs.
bool shows_table(const Run& run, const Analysis& analysis);
/// Whether tables need a column for the metric.
bool names_metrics(const Run& run);
std::string metric_title(const Metric& metric);
/// The row's baseline or value, in the baseline's scale.
std::string figure_text(const Row& row, std::optional<double> figure);
std::string prediction_text(const Prediction& prediction);
/// "[+1.1%, +2.4%]", or "-" without one.
std::string interval_text(const Estimate& estimate);

}  // namespace ablab
