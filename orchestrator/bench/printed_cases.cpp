#include "bench/printed_cases.hpp"

#include <fmt/format.h>

#include <set>

#include "base/error.hpp"
#include "bench/json_output.hpp"

namespace ablab {
namespace {

/// How a harness prints one figure of each case.
struct TextFormat {
  /// Text that this format always contains. Output without it is not searched with the regex.
  const char* sign = "";
  /// Like the regex of a user's metric, it has the group `case` and then a group for the number.
  std::string regex;
  /// A regex for headings in the output. The nearest heading above a case is that case's group.
  const char* heading = "";
  const char* quantity = "";
  const char* unit = "ns";
  /// Whether a name that is printed twice is one case that ran twice.
  bool repeats = false;
  /// A regex for the name of each case that started, even if the case printed no figure.
  const char* start = "";
};

/// A Go benchmark's own output appears between its name and its figures, so the regex skips it.
TextFormat go_format(const std::string& unit, const char* quantity, const char* shown_unit) {
  return {.sign = " ns/op",
          .regex = R"(^(?<case>Benchmark\S*) *\t(?:.*\n(?!Benchmark\S* *\t))*?.*?\t *([\d.e+]+) )" +
                   unit + R"(\b)",
          .heading = R"(^pkg: (\S+))",
          .quantity = quantity,
          .unit = shown_unit,
          .repeats = true,
          .start = *quantity == 0 ? R"(^(Benchmark\S*) *\t)" : ""};
}

const std::vector<TextFormat>& text_formats() {
  static const std::vector<TextFormat> k_formats{
      go_format("ns/op", "", "ns"),
      go_format("B/op", "B/op", "B"),
      go_format("allocs/op", "allocs/op", "allocs"),
      // Rust's libtest, and criterion.
      {" ns/iter", R"(^test (?<case>\S.*?) +\.\.\. bench: +([\d,.]+) ns/iter)"},
      {"time:   [", R"(^(?<case>\S.*?)\s+time:   \[[\d.]+ \S+ ([\d.]+) )"},
      // Catch2's XML, which is in nanoseconds, and its table.
      {"<BenchmarkResults ",
       R"re(<BenchmarkResults name="(?<case>[^"]*)"[^\n]*\s*(?:<!--.*\s*)?<mean value="([^"]*)")re",
       R"re(<TestCase name="([^"]*)")re"},
      {"low std dev", R"(^(?<case>\S.*?) +\d+ +\d+ +[\d.]+ \S+ *\n +([\d.]+) )",
       R"(^-{79}\n(.+)\n(?= |-))"},
      // The tables of Google Benchmark and pytest-benchmark, where a script has started them.
      {"CPU   Iterations",
       R"(^(?<case>\S.*?)(?<!_mean)(?<!_median)(?<!_stddev)(?<! ) +([\d.]+) [num]?s +[\d.]+ [num]?s +\d)"},
      {"Name (time in ", R"(^(?<case>\S.*?) {2,}(?:[\d,.]+(?: \([^)]*\))? +){2}([\d,.]+) )"},
      {.sign = " us/run",
       .regex = R"(^\s*(?<case>\S+\(.*\)):\s+\d+ runs -\s+([0-9.]+) us/run)",
       .unit = "us"}};
  return k_formats;
}

std::string from_xml(std::string text) {
  for (const auto& [entity, letter] : std::initializer_list<std::pair<const char*, const char*>>{
           {"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&amp;", "&"}}) {
    text = replace_all(text, entity, letter);
  }
  return text;
}

/// Returns a copy of `pattern` for each match, with that match's name and figure.
PrintedCases read_by_regex(const std::string& text, const TextFormat& format, PrintedCase pattern,
                           const std::string& owner) {
  const std::vector<Capture> headings =
      *format.heading == 0 ? std::vector<Capture>{} : find_captures(text, format.heading);
  const auto plain = [&](const std::string& name) {
    return trim(*format.sign == '<' ? from_xml(name) : name);
  };
  const std::string unnamed = pattern.name;
  PrintedCases cases;
  auto heading = headings.begin();
  for (const Capture& capture : find_captures(text, format.regex, "case")) {
    for (; heading != headings.end() && heading->start < capture.start; ++heading) {
      pattern.group = plain(text.substr(heading->start, heading->end - heading->start));
    }
    pattern.name = capture.label.empty() ? unnamed : plain(capture.label);
    pattern.figure = read_capture(text, capture, owner);
    cases.push_back(pattern);
  }
  return cases;
}

/// Merges the repetitions of each case into one case, whose figure is their mean.
PrintedCases averaged(const PrintedCases& all, const std::function<bool(size_t)>& is_repetition) {
  PrintedCases cases;
  std::map<std::pair<std::string, std::string>, std::pair<size_t, double>> places_and_counts;
  for (size_t index = 0; index < all.size(); ++index) {
    auto& [place, count] = places_and_counts[{all[index].group, all[index].name}];
    if (count > 0 && is_repetition(index)) {
      double& mean = cases[place].figure.value;
      mean += (all[index].figure.value - mean) / ++count;
    } else {
      place = cases.size();
      count = 1;
      cases.push_back(all[index]);
    }
  }
  return cases;
}

PrintedCases read_text(const std::string& text) {
  PrintedCases cases;
  for (const TextFormat& format : text_formats()) {
    if (!has_text(text, format.sign)) {
      continue;
    }
    const bool is_count = *format.quantity != 0;
    PrintedCases found = read_by_regex(
        text, format, {.quantity = format.quantity, .unit = format.unit, .is_side = is_count},
        "a case");
    for (PrintedCase& one : found) {
      Notation& notation = one.figure.notation;
      notation.unit =
          is_count || notation.unit.empty() ? format.unit : split(notation.unit, '/')[0];
      notation.resolution = is_count ? 0 : notation.resolution;
    }
    append(cases, averaged(found, [&](size_t /*index*/) { return format.repeats; }));
    for (const Strings& start :
         *format.start == 0 ? std::vector<Strings>{} : search_all(text, format.start)) {
      if (std::ranges::count(cases, start[1], &PrintedCase::name) == 0) {
        cases.push_back({.name = start[1], .error = "it printed no time"});
      }
    }
  }
  return cases;
}

/// Google Benchmark and pytest-benchmark both list their cases under "benchmarks".
PrintedCases read_json(const Json& list) {
  PrintedCases cases;
  std::vector<bool> is_repetition;
  for (const Json& one : list) {
    const std::string name = one.value("fullname", one.value("run_name", one.value("name", "")));
    // Skip aggregate rows, such as the mean and median. Keep the mean if the case has no ordinary
    // row, as happens with --benchmark_report_aggregates_only.
    const bool stands_in =
        one.value("aggregate_name", "") == "mean" && (cases.empty() || cases.back().name != name);
    if (one.value("skipped", false) || (one.value("run_type", "") == "aggregate" && !stands_in) ||
        !(one.contains("stats") || one.contains("real_time"))) {
      continue;
    }
    cases.push_back(
        {.name = name,
         .figure = one.contains("stats")
                       ? PrintedFigure{one["stats"].at("mean"), {.unit = "s"}}
                       : PrintedFigure{one["real_time"], {.unit = one.value("time_unit", "ns")}},
         .unit = "ns",
         .error = one.value("error_occurred", false) ? one.value("error_message", "error") : ""});
    is_repetition.push_back(one.value("repetition_index", 0) > 0);
  }
  return averaged(cases, [&](size_t index) { return is_repetition[index]; });
}

PrintedCases read_known_format(const std::string& output) {
  PrintedCases cases;
  for (const Json& value :
       has_text(output, "\"benchmarks\"") ? find_json(output) : std::vector<Json>{}) {
    try {
      append(cases, value.contains("benchmarks") ? read_json(value["benchmarks"]) : PrintedCases{});
    } catch (const Json::exception&) {
      // The JSON is not that of a known harness.
    }
  }
  return cases.empty() ? read_text(without_colours(output)) : cases;
}

}  // namespace

bool names_cases(const Metric& metric) {
  return has_text(metric.regex, "(?<case>");
}

PrintedCases read_cases(const ProcessResult& finished, const std::vector<Metric>& metrics,
                        ItemNames& names) {
  PrintedCases cases = metrics.empty() ? read_known_format(finished.out) : PrintedCases{};
  for (const Metric& metric : metrics) {
    PrintedCase pattern{.name = metric.name, .unit = metric.unit, .better = metric.better};
    if (!names_cases(metric)) {
      Warnings unused;
      pattern.figure = read_metric(metric, finished, names, unused);
      cases.push_back(pattern);
      continue;
    }
    pattern.quantity = metrics.size() > 1 ? metric.name : "";
    const auto read = [&](const std::string& output) {
      return read_by_regex(without_colours(output), {.regex = metric.regex}, pattern,
                           fmt::format("metric '{}'", metric.name));
    };
    PrintedCases found = read(finished.out);
    found = found.empty() ? read(finished.err) : found;
    // If the metric sets `match`, keep only the first or the last figure of each case name.
    if (metric.match == Match::last) {
      std::ranges::reverse(found);
    }
    std::set<std::string> seen;
    std::ranges::copy_if(found, std::back_inserter(cases), [&](const PrintedCase& one) {
      return !metric.match || seen.insert(one.name).second;
    });
  }
  if (!cases.empty() && finished.out_is_cut) {
    throw_too_much_output();
  }
  return cases;
}

}  // namespace ablab
