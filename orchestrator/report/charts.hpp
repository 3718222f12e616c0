#pragma once

#include "record/result.hpp"

// The pictures of the HTML page, as markup. Their classes are styled in html.cpp.

namespace ablab {

/// Text that HTML shows as it is, in an element or an attribute.
std::string escape_html(const std::string& text);

struct ForestPlot {
  /// By row.
  Strings lines;
  std::string axis;
  std::string legend;
};

/// Each row's delta and interval against the margin. A gain is always to the right.
ForestPlot forest_plot(const Run& run, std::vector<Row> rows);
/// Each pair's ratio against the time at which it was taken, for the first rows.
std::string sample_charts(const Result& result);
/// Both arms' figures along each sweep; empty if there is none.
std::string sweep_charts(const Result& result);
/// The span and the probe of each step.
std::string trail_chart(const Bisection& bisection);

}  // namespace ablab
