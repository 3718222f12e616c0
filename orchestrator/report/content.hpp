#pragma once

#include "base/table.hpp"
#include "record/analysis.hpp"

// What a report says, as plain text that each format lays out and escapes.

namespace ablab {

struct Section {
  std::string title;
  Strings lines;
};

/// A line for each speed row, with its cell's peak memory beside it.
Table result_table(const Run& run, const Analysis& analysis);
/// One sentence: losses first, then the rest, then what was covered.
std::string summary_sentence(const Run& run, const Analysis& analysis);
/// What a reader needs in order to read the table.
Strings table_notes(const Run& run, const Analysis& analysis);

Strings arm_lines(const Run& run);
std::string machine_line(const Machine& machine);
/// Changed functions, at most `most` for a file, then differences in configuration.
std::vector<Section> isolation_sections(const Run& run, size_t most);
Section ranking_section(const Run& run, const Analysis& analysis);
Section conditions_section(const Run& run, const Analysis& analysis);

/// A bisection's findings; no lines for an ordinary run.
Section bisection_section(const Run& run);
Table trail_table(const Bisection& bisection);
std::string step_line(const Bisection& bisection, size_t index);
/// The number in a squashed or merged pull request's subject; empty if there is none.
std::string pull_request_of(const std::string& subject);

bool has_pairs(const Analysis& analysis);
std::string prediction_text(const Prediction& prediction);
/// "[+1.1%, +2.4%]", or "-" without one.
std::string interval_text(const Estimate& estimate);

}  // namespace ablab
