#pragma once

#include <optional>
#include <string>

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// The public spellings of an enum's values, in their order.
const Strings& names_of(Answer);
const Strings& names_of(Better);
const Strings& names_of(BisectStatus);
const Strings& names_of(FindingKind);
const Strings& names_of(FirstRepetition);
const Strings& names_of(PublicationStatus);
const Strings& names_of(StepKind);
const Strings& names_of(Direction);
const Strings& names_of(Effect);
const Strings& names_of(Match);
const Strings& names_of(Outcome);
const Strings& names_of(Output);
const Strings& names_of(PairKind);
const Strings& names_of(Schedule);
const Strings& names_of(Status);
const Strings& names_of(Verdict);

template <typename Enum>
const std::string& name_of(Enum value) {
  return names_of(value).at(static_cast<size_t>(value));
}

template <typename Enum>
std::optional<Enum> from_name(const std::string& name) {
  const Strings& names = names_of(Enum{});
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt
                              : std::optional(static_cast<Enum>(found - names.begin()));
}

/// Whether `word` is the spelling of a value of any enum above.
bool is_enum_name(const std::string& word);

/// Every code that a Warning can have.
const Strings& warning_codes();

/// Each way to take one value from every axis; the last axis varies fastest.
std::vector<Options> combinations(const std::vector<Axis>& axes);
/// The number of combinations, which may be far too many to list.
double count_combinations(const std::vector<Axis>& axes);
/// Empty without a matrix.
std::string matrix_entry_of(const Cell& cell);
/// Such as "ub=256". The `matrix` parameter is shown as its value alone, without "matrix=".
std::string settings_text(const Options& params);
/// Like settings_text(), with the cell's thread count added.
std::string parameters_text(const Cell& cell);
bool parameters_vary(const Run& run);
/// Such as "haswell pp512". Fields that are the same in all of the run's cells are left out.
std::string cell_name(const Run& run, size_t cell);
/// Like cell_name(), without the tier.
std::string workload_name(const Run& run, size_t cell);
/// The cell's name, plus the arm's and the metric's names if the run has several to tell apart.
std::string row_name(const Run& run, const Row& row);

/// Such as "MUL_MAT q4_K".
std::string operation_name(const Operation& operation);
/// A name for an arm's folder or log that no other arm of the run has.
std::string arm_file_name(const Run& run, size_t arm);

/// Such as "b9892 (0123456789ab)".
std::string pin_name(const Pin& pin);
/// The check's name in quotes, followed by its tier if it has one.
std::string check_name(const CheckRecord& check);
/// Formats each option as -DNAME=VALUE.
Strings option_words(const Options& options);
std::string short_id(const std::string& id);
std::string with_short_ids(const std::string& text);

/// Whether the cells differ in this field.
template <typename Field>
bool varies(const Run& run, Field Cell::*field) {
  return std::ranges::any_of(run.cells,
                             [&](const Cell& cell) { return cell.*field != run.cells[0].*field; });
}

size_t speed_metric_count(const Run& run);

}  // namespace ablab
