#pragma once

#include <optional>

#include "record/experiment.hpp"
#include "record/samples.hpp"

// Numbers as programs print them for people: with separators, units and clock times.

namespace ablab {

struct PrintedFigure {
  double value = 0;
  Notation notation;
};

/// Parses all of `text` as one number, perhaps with a unit: "1.5e3", "1.234,5" or "0,25".
/// "18,000" means 18000. Durations such as "1:02.5" and "1m2.5s" are converted to seconds.
std::optional<PrintedFigure> parse_figure(const std::string& text);

/// `text` is what follows a number. Returns its first word if that could be a unit, or else "".
std::string unit_at_start(const std::string& text);

/// The unit in a label before a number, as in "time (ms):" or "time_us=".
std::string unit_at_end(const std::string& text);

/// Whether the word looks like a unit, unlike other words that follow numbers, such as names.
bool is_a_unit(const std::string& word);

/// The unit that a table's header gives, as in "Name (time in us)". `above` is the output up to the
/// figure. Several units are joined by " and ".
std::string unit_in_header(std::string_view above);

/// Makes a figure usable in ratios: 0 becomes k_zero_reading. Throws AmbiguousFigure if negative.
PrintedFigure as_reading(PrintedFigure figure, const std::string& metric, const std::string& unit);

/// Whether the unit is a time, or an amount per time.
bool is_a_unit_of_speed(const std::string& unit);

/// Converts a figure to the unit of an earlier figure of the same metric. Throws AmbiguousFigure if
/// their units or their decimal marks conflict.
void align_figure(PrintedFigure& figure, const Notation& earlier, const std::string& metric);

/// Calls align_figure() on all figures of a pair. The target unit is that of the cell's earlier
/// pairs, or else the metric's own.
void align_figures(Pair& pair, const CellSamples& earlier, const std::vector<Metric>& metrics);

}  // namespace ablab
