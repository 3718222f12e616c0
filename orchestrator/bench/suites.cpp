#include "bench/suites.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/units.hpp"
#include "bench/json_output.hpp"
#include "stats/summary.hpp"

namespace ablab {
namespace {

/// Repetitions of a case are averaged; with --benchmark_report_aggregates_only, its mean stands in.
CaseTimes read_google_benchmark(const Json& cases, Options& errors) {
  const std::map<std::string, double> nanoseconds{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  Strings names;
  std::map<std::string, std::vector<double>> times;
  for (const Json& one : cases) {
    const std::string name = one.value("run_name", one.at("name").get<std::string>());
    if (one.value("error_occurred", false)) {
      errors[name] = one.value("error_message", "");
    }
    const bool counts = one.value("run_type", "") != "aggregate" ||
                        (one.value("aggregate_name", "") == "mean" && !times.contains(name));
    if (counts && !one.value("skipped", false)) {
      add_unique(names, name);
      times[name].push_back(one.at("real_time").get<double>() *
                            nanoseconds.at(one.value("time_unit", "ns")));
    }
  }
  CaseTimes means;
  for (const std::string& name : names) {
    if (!errors.contains(name)) {
      means.emplace_back(name, summarise(times[name]).mean);
    }
  }
  return means;
}

CaseTimes read_google_benchmark_output(const std::string& text, Options& errors) {
  for (const Json& value : find_json(text)) {
    try {
      if (value.contains("benchmarks")) {
        return read_google_benchmark(value["benchmarks"], errors);
      }
    } catch (const std::exception& error) {
      throw BadOutput(fmt::format("its JSON is not Google Benchmark's: {}", error.what()));
    }
  }
  return {};
}

CaseTimes read_backend_ops(const std::string& text) {
  CaseTimes times;
  std::map<std::string, size_t> seen;
  for (const Strings& line :
       search_all(text, R"(^\s*(\S+\(.*\)):\s+\d+ runs -\s+([0-9.]+) us/run)")) {
    // The suite lists some cases twice.
    const size_t count = ++seen[line[1]];
    times.emplace_back(count == 1 ? line[1] : fmt::format("{} #{}", line[1], count),
                       parse_number(line[2]).value_or(0));
  }
  return times;
}

}  // namespace

const Strings& names_of(Suite /*tag*/) {
  static const Strings k_names{"google-benchmark", "test-backend-ops"};
  return k_names;
}

double SuiteReport::time_of(const std::string& name) const {
  const auto found = std::ranges::find(times, name, &CaseTimes::value_type::first);
  if (found == times.end()) {
    throw BadOutput(errors.contains(name)
                        ? fmt::format("its case {} failed: {}", name, errors.at(name))
                        : "it did not time " + name);
  }
  return found->second;
}

SuiteReport read_suite(Suite suite, const std::string& stdout_text) {
  const bool is_google = suite == Suite::google_benchmark;
  Options errors;
  const CaseTimes times =
      is_google ? read_google_benchmark_output(stdout_text, errors) : read_backend_ops(stdout_text);
  if (times.empty() && errors.empty()) {
    throw BadOutput(is_google
                        ? "it timed no case. Check --benchmark_filter"
                        : "it timed no case. Give it 'perf -b CPU' or another backend's name, "
                          "filters that match, and no --output");
  }
  for (const auto& [name, time] : times) {
    if (time <= 0) {
      throw BadOutput(fmt::format("its case {} took no time, and a ratio needs some", name));
    }
  }
  return {times, errors};
}

std::string unit_of(Suite suite) {
  return suite == Suite::google_benchmark ? "ns" : "us";
}

}  // namespace ablab
