#include "report/charts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"
#include "report/sweeps.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_charts = 60;
constexpr size_t k_max_points = 400;

/// Maps values to percentages of a chart's width or height, so that charts scale with the page.
struct Scale {
  double low = 0;
  double high = 1;

  std::string at(double value) const {
    return fmt::format("{:.2f}%", 3 + 94 * std::clamp((value - low) / (high - low), 0.0, 1.0));
  }
  std::string length(double span) const { return fmt::format("{:.2f}%", 94 * span / (high - low)); }
};

/// Very wide intervals are clipped, so that they do not squash the other rows.
Scale delta_axis(const std::vector<Row>& rows, double margin) {
  double largest = 2 * margin;
  for (const Row& row : rows) {
    largest = std::max(largest, std::abs(row.estimate.delta.value_or(0)));
  }
  Scale axis{-2 * margin, 2 * margin};
  for (const Row& row : rows) {
    const double delta = row.estimate.delta.value_or(0);
    const Interval interval = row.estimate.interval.value_or(Interval{delta, delta});
    axis.low = std::min(axis.low, std::max(interval.low, -2 * largest));
    axis.high = std::max(axis.high, std::min(interval.high, 2 * largest));
  }
  return axis;
}

/// Draws the axis labels. Gains always point right, so `sign` says how to label that side: 1 for
/// "+" (higher is better), -1 for "-" (lower is better), and 0 for no sign (the rows are mixed).
std::string ticks(const Scale& axis, int sign) {
  const double rough = (axis.high - axis.low) / 4;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * power;
  for (const double factor : {5, 2, 1}) {
    step = factor * power >= rough ? factor * power : step;
  }
  std::string text;
  for (auto tick = static_cast<int>(std::ceil(axis.low / step)); tick * step <= axis.high; ++tick) {
    text += fmt::format(R"(<text x="{}" y="13" text-anchor="middle">{}{:.4g}%</text>)",
                        axis.at(tick * step), tick * sign > 0 ? "+" : "",
                        100 * (sign == 0 ? std::abs(tick) : tick * sign) * step);
  }
  return text;
}

std::string forest_line(const Row& row, const Scale& axis, double margin) {
  std::string marks = fmt::format(
      R"(<rect class="margin" x="{0}" width="{1}" height="100%"/><line class="zero" x1="{2}" x2="{2}" y2="100%"/>)",
      axis.at(-margin), axis.length(2 * margin), axis.at(0));
  if (const auto& interval = row.estimate.interval) {
    const bool is_cut = interval->low < axis.low || interval->high > axis.high;
    marks += fmt::format(R"(<line class="interval{}" x1="{}" x2="{}" y1="50%" y2="50%"/>)",
                         is_cut ? " cut" : "", axis.at(interval->low), axis.at(interval->high));
  }
  if (row.estimate.delta) {
    marks += fmt::format(R"(<circle class="delta{}" cx="{}" cy="50%" r="4.5"/>)",
                         row.control ? " hollow" : "", axis.at(*row.estimate.delta));
  }
  return marks;
}

struct Point {
  double time_s;
  double delta;
  bool is_interleaved;
};

std::vector<Point> points_of(const CellSamples& samples, const Row& row) {
  std::vector<Point> points;
  for (const std::vector<Pair>* pairs : {&samples.launches, &samples.interleaved}) {
    for (size_t index = 0; index < pairs->size(); index += pairs->size() / k_max_points + 1) {
      const Pair& pair = (*pairs)[index];
      const double baseline = pair.launches[0].values[row.metric];
      const double value = pair.launches[row.arm].values[row.metric];
      if (baseline > 0 && value > 0) {
        points.push_back({pair.start_s, value / baseline - 1, is_interleaved(pair.kind)});
      }
    }
  }
  return points;
}

std::string sample_chart(const Result& result, const Row& row) {
  const std::vector<Point> points = points_of(result.samples[row.cell], row);
  const Scale time{0, std::max(result.analysis.measuring_s, 1e-3)};
  // This scale is inverted, as y grows downwards in SVG.
  Scale height{result.run.measure.margin, -result.run.measure.margin};
  for (const Point& point : points) {
    height = {std::max(height.low, point.delta), std::min(height.high, point.delta)};
  }
  std::string marks = fmt::format(
      R"(<line class="zero" x2="100%" y1="{0}" y2="{0}"/><line class="mean" x2="100%" y1="{1}" y2="{1}"/>)",
      height.at(0), height.at(row.estimate.delta.value_or(0)));
  for (const Point& point : points) {
    marks += fmt::format(
        fmt::runtime(
            point.is_interleaved
                ? R"(<circle class="pair" cx="{}" cy="{}" r="2.5"/>)"
                : R"re(<rect class="pair" x="{}" y="{}" width="5" height="5" transform="translate(-2.5 -2.5)"/>)re"),
        time.at(point.time_s), height.at(point.delta));
  }
  return fmt::format(
      R"(<figure class="{}"><figcaption>{}</figcaption><svg>{}</svg><small>{} to {}, over {}</small></figure>)",
      name_of(row.verdict()), escape_html(short_row_name(result.run, row)), marks,
      format_change(height.high), format_change(height.low), format_duration(time.high));
}

/// The points are spaced evenly, not by value, since sweeps usually double: 1, 2, 4, 8.
std::string sweep_chart(const Run& run, const Sweep& sweep) {
  const Scale across{-0.4, static_cast<double>(sweep.points.size()) - 0.6};
  Scale height{0, 0};
  for (const auto& [number, row] : sweep.points) {
    height.low = std::max({height.low, 1.2 * row.baseline.value(), 1.2 * row.value.value()});
  }
  std::string marks;
  for (size_t index = 0; index < sweep.points.size(); ++index) {
    const auto& [number, row] = sweep.points[index];
    const size_t before = std::max<size_t>(index, 1) - 1;
    const std::string x = across.at(static_cast<double>(index));
    for (const auto& [style, figure] :
         {std::pair("before", &Row::baseline), {"after", &Row::value}}) {
      marks += fmt::format(
          R"(<g class="{0}"><line x1="{1}" y1="{2}" x2="{3}" y2="{4}"/><circle cx="{3}" cy="{4}" r="3"><title>{5}</title></circle></g>)",
          style, across.at(static_cast<double>(before)),
          height.at((sweep.points[before].second.*figure).value()), x,
          height.at((row.*figure).value()), figure_text(row, row.*figure));
    }
    marks += fmt::format(
        R"(<g text-anchor="middle"><text x="{0}" y="{1}" dy="-8">{2}</text><text x="{0}" y="100%" dy="-4">{3}</text></g>)",
        x, height.at(std::max(row.baseline.value(), row.value.value())),
        format_change(row.estimate.delta.value()), number);
  }
  return fmt::format(
      R"(<figure class="sweep"><figcaption>{}</figcaption><svg>{}</svg><small>{} from 0 to {}, by {}</small></figure>)",
      escape_html(sweep.title), marks, escape_html(run.metrics[sweep.points[0].second.metric].unit),
      figure_text(sweep.points[0].second, height.low), escape_html(sweep.axis));
}

}  // namespace

std::string escape_html(const std::string& text) {
  std::string escaped = printable_lines(text);
  for (const auto& [plain, entity] :
       {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    escaped = replace_all(escaped, plain, entity);
  }
  return escaped;
}

ForestPlot forest_plot(const Run& run, std::vector<Row> rows) {
  size_t mirrored = 0;
  Strings gains;
  for (Row& row : rows) {
    add_unique(gains, direction_word(run.metrics[row.metric], true));
    Estimate& estimate = row.estimate;
    if (run.metrics[row.metric].better == Better::lower) {
      ++mirrored;
      estimate.delta = estimate.delta ? std::optional(-*estimate.delta) : std::nullopt;
      estimate.interval =
          estimate.interval
              ? std::optional(Interval{-estimate.interval->high, -estimate.interval->low})
              : std::nullopt;
    }
  }
  const Scale axis = delta_axis(rows, run.measure.margin);
  const int sign = mirrored == 0 ? 1 : (mirrored == rows.size() ? -1 : 0);
  ForestPlot plot{
      .axis = fmt::format(R"(<svg>{}<text x="100%" y="30" text-anchor="end">{} →</text></svg>)",
                          ticks(axis, sign), gains.size() == 1 ? gains[0] : "better"),
      .legend = fmt::format("A dot is the change and its line the 95% range, dashed if it runs off "
                            "the scale. The band is ±{}, which counts as no change.{}",
                            format_percent(run.measure.margin),
                            std::ranges::any_of(rows, &Row::control)
                                ? " A hollow dot compares a binary with itself."
                                : "")};
  for (const Row& row : rows) {
    plot.lines.push_back(fmt::format("<svg>{}</svg>", forest_line(row, axis, run.measure.margin)));
  }
  return plot;
}

std::string sample_charts(const Result& result) {
  const std::vector<Row> rows = speed_rows(result.run, result.analysis);
  std::string text = R"(<div class="charts">)";
  for (size_t index = 0; index < std::min(rows.size(), k_max_charts); ++index) {
    text += sample_chart(result, rows[index]) + "\n";
  }
  return fmt::format(
      "{}</div><p><small>A point is the change in one pair of launches: round if they ran in "
      "lockstep or "
      "turns, and square if one after the other. The coloured line is the row's "
      "mean.{}</small></p>\n",
      text,
      rows.size() > k_max_charts ? fmt::format(" Only {} rows are drawn.", k_max_charts) : "");
}

std::string sweep_charts(const Result& result) {
  const std::vector<Sweep> sweeps = find_sweeps(result.run, result.analysis);
  std::string text;
  for (size_t index = 0; index < std::min(sweeps.size(), k_max_charts); ++index) {
    text += sweep_chart(result.run, sweeps[index]) + "\n";
  }
  return text.empty()
             ? ""
             : fmt::format(
                   R"(<div class="charts">{}</div><p><small>The pale curve is before the change, and the strong one after it.</small></p>)",
                   text);
}

std::string trail_chart(const Bisection& bisection) {
  const Scale axis{0, static_cast<double>(bisection.history.size() - 1)};
  std::string findings;
  for (const Finding& finding : bisection.findings) {
    findings += fmt::format(R"(<rect class="finding" x="{}" width="{}" height="100%"/>)",
                            axis.at(static_cast<double>(finding.from)),
                            axis.length(static_cast<double>(finding.to - finding.from)));
  }
  std::string text = R"(<table class="plot trail">)";
  for (size_t index = 0; index < bisection.steps.size(); ++index) {
    const BisectStep& step = bisection.steps[index];
    if (step.answer == Answer::missing) {
      continue;
    }
    std::string marks = fmt::format(R"(<line class="interval" x1="{}" x2="{}" y1="50%" y2="50%"/>)",
                                    axis.at(static_cast<double>(step.commits.front())),
                                    axis.at(static_cast<double>(step.commits.back())));
    for (const size_t place : step.commits) {
      const HistoryCommit& revision = bisection.history[place];
      marks += fmt::format(
          R"(<circle class="{}" cx="{}" cy="50%" r="4"><title>{}</title></circle>)",
          place == step.faulty ? "failed" : "", axis.at(static_cast<double>(place)),
          escape_html(fmt::format("{} {}", short_id(revision.commit), revision.subject)));
    }
    text += fmt::format(
        R"(<tr><th>{}. {}</th><td class="picture"><svg>{}{}</svg></td><td>{}</td></tr>)"
        "\n",
        step_number(bisection, index), name_of(step.kind), findings, marks, name_of(step.answer));
  }
  return text +
         "</table><p><small>The history runs from left to right. A yellow band is a finding, and a "
         "red commit failed.</small></p>\n";
}

}  // namespace ablab
