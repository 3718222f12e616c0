#include "bench/numbers.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "bench/json_output.hpp"

namespace ablab {
namespace {

/// The capture with what continues it on either side: digits, a fraction, an exponent or a group of
/// thousands. Reading the 1 of 1e+06 would turn a loss into a gain.
std::string number_around(const std::string& before, const std::string& capture,
                          const std::string& after) {
  constexpr size_t k_reach = 40;
  const bool could_be_thousands = !search(capture, R"(\A\d{3}(?!\d))").empty();
  const Strings lead = search(
      before.substr(before.size() - std::min(before.size(), k_reach)),
      could_be_thousands ? R"([\d.]*\d([.,]|[eE][-+]?)?\z)" : R"([\d.]*\d(\.|[eE][-+]?)?\z)");
  const Strings rest = search(after.substr(0, k_reach), R"(\A(\.?\d+|[eE][-+]?\d+|,\d{3}(?!\d))*)");
  return (lead.empty() ? "" : lead[0]) + capture + rest[0];
}

double read_json_number(const Metric& metric, const ProcessResult& finished) {
  const nlohmann::json::json_pointer pointer(metric.json);
  for (const std::string* text : {&finished.out, &finished.err}) {
    for (const nlohmann::json& value : find_json(*text)) {
      if (!value.contains(pointer)) {
        continue;
      }
      const nlohmann::json& found = value[pointer];
      if (const auto number =
              parse_number(found.is_string() ? found.get<std::string>() : found.dump())) {
        return *number;
      }
    }
  }
  throw BadOutput(fmt::format("no JSON in its output has a number at {}, the path of metric '{}'",
                              metric.json, metric.name));
}

}  // namespace

double read_number(const std::string& regex, const ProcessResult& finished,
                   const std::string& owner) {
  Strings match = split_at_capture(finished.out, regex);
  if (match.empty()) {
    match = split_at_capture(finished.err, regex);
  }
  if (match.empty()) {
    throw BadOutput(
        fmt::format("nothing in its output matches '{}', the regex of {}", regex, owner));
  }
  if (const std::string number = number_around(match[0], match[1], match[2]); number != match[1]) {
    throw BadOutput(
        fmt::format("the regex of {} takes only '{}' of the number '{}'. Match all of it, as "
                    "([0-9.eE+-]+) does, and print it without commas",
                    owner, match[1], number));
  }
  const auto value = parse_number(match[1]);
  if (!value) {
    throw BadOutput(fmt::format("{} read '{}', which is no number", owner, printable(match[1])));
  }
  return *value;
}

double read_metric(const Metric& metric, const ProcessResult& finished) {
  const double value = metric.json.empty() ? read_number(metric.regex, finished,
                                                         fmt::format("metric '{}'", metric.name))
                                           : read_json_number(metric, finished);
  if (value <= 0) {
    throw BadOutput(fmt::format("metric '{}' read '{}', and a ratio needs a number above zero",
                                metric.name, value));
  }
  return value;
}

}  // namespace ablab
