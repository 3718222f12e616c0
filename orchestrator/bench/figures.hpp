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

/// Reads all of `text`: 1.5e3, 18,000, 1.234,5, 0,25, 1:02.5 or 1m2.5s, perhaps with a unit.
/// A clock time is in seconds. One comma before three digits separates thousands.
std::optional<PrintedFigure> parse_figure(const std::string& text);

/// The possible unit at the start of `text`, which follows a number; empty if there is none.
std::string unit_at_start(const std::string& text);

/// The unit in a label before a number, as in "time (ms):" or "time_us=".
std::string unit_at_end(const std::string& text);

/// Whether the word looks like a unit. Any word may follow a number, such as a kernel's name.
bool is_a_unit(const std::string& word);

/// The unit that a table's header gives, as in "Name (time in us)". `above` is the output up to the
/// figure. Several units are joined by " and ".
std::string unit_in_header(std::string_view above);

/// The figure as a launch stores it. Throws AmbiguousFigure if it is negative.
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
