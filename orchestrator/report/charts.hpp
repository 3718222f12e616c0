#pragma once

#include "record/result.hpp"

// The charts of the HTML report, as HTML and SVG text. Their CSS classes are in html.cpp.

namespace ablab {

/// Escapes text so that HTML shows it literally, in an element or an attribute.
std::string escape_html(const std::string& text);

struct ForestPlot {
  /// One SVG picture for each row.
  Strings lines;
  std::string axis;
  std::string legend;
};

/// Plots each row's delta and interval, with the margin (the largest change that counts as no
/// change) for comparison. A gain is always to the right.
ForestPlot forest_plot(const Run& run, std::vector<Row> rows);
/// Plots each pair's delta against the time at which it was taken. Only the first rows get a chart.
std::string sample_charts(const Result& result);
/// Plots both arms' figures against each parameter that varies; empty if none does.
std::string sweep_charts(const Result& result);
/// Plots the commits that each step of the bisection tested, at their places in the history.
std::string trail_chart(const Bisection& bisection);

}  // namespace ablab
