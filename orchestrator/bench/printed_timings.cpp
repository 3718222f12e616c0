#include "bench/printed_timings.hpp"

#include <fmt/format.h>

namespace ablab {
namespace {

constexpr size_t k_max_line_bytes = 300;

const std::string k_printed_number = R"((?<![\w.,])(\d[\d.,]*(?:[eE][-+]?\d+)?))";
/// A prefix such as "k" and a spread such as "+/- 3%" may stand between a number and its unit.
const std::string k_spread = R"((?:[kMG](?= ))? ?(?:\(?(?:±|\+/-) *[0-9.,]+%?\)? ?)?)";
const std::string k_duration = R"((?:[pnum]|µ|μ|nano|micro|milli)?s(?:ec(?:ond)?s?)?)";
const std::string k_unit_of_speed = fmt::format(
    R"((?:(?:{0}|cycles)(?:(?:/|[ _]per[ _])[a-z]+)?|[A-Za-z]{{1,12}}(?:/|[ _]per[ _]){0}|)"
    R"((?i:[kmgt]?(?:flops?|ops|ips)|[fqrt]ps|throughput))(?![A-Za-z0-9]))",
    k_duration);
const std::string k_repeats =
    R"((?i)(?<![a-z])(mean|avg|average|median|min|best|latency|p\d\d|each|per|iter(ation)?s?|)"
    R"(loops|rounds|runs|reps|ops|calls)(?![a-z]))";

/// The regexes that ablab suggests to the user are built from these parts, so they are kept short.
const std::string k_group = "([0-9][0-9.,eE+-]*)";

Strings with_cases(const std::string& regex) {
  return {R"(^\W*(?<case>\w[^:=\n]*)[:=].*?)" + regex, R"(^\W*(?<case>\w\S*)\s.*?)" + regex,
          R"((?<case>[A-Za-z_]\w*)\W+)" + regex, regex, "(?<case>)" + regex};
}

PrintedTiming make_timing(const std::string& line, const std::string& number,
                          const std::string& unit, Strings regexes) {
  const bool is_rate =
      search(unit, fmt::format(R"(\A(cycles|{})(?![A-Za-z]))", k_duration)).empty();
  return {line,
          number,
          unit,
          std::move(regexes),
          is_rate,
          is_rate || !search(line, k_repeats).empty() ||
              !search(unit, R"(/|per|\A([pnu]|µ|μ|micro))").empty()};
}

void add_from_line(const std::string& line, std::vector<PrintedTiming>& timings) {
  // A program that prints "500 loops in 2 s" may always run for 2 s. Its speed then shows in the
  // 500, so that count is treated as a rate.
  for (const Strings& found :
       search_all(line, fmt::format(R"({} ((?!passed|failed)[a-z]+ in) [\d.]+ ?{}\b)",
                                    k_printed_number, k_duration))) {
    timings.push_back(make_timing(line, found[1], found[2], with_cases(k_group + " " + found[2])));
  }
  for (const Strings& found : search_all(
           line, fmt::format("(?<! in ){}({})({})", k_printed_number, k_spread, k_unit_of_speed))) {
    // Accept any prefix on the unit, as a program may print "900 us" once and "1.1 ms" next time.
    const std::string unit = replace_pattern(
        found[3], R"(\A(([pnum]|µ|μ)?(?=s(ec)?\b)|[kKMG]i?(?=B/)))", "[^ 0-9]{0,3}");
    const std::string gap = trim(found[2]).empty() ? " ?" : k_spread;
    timings.push_back(
        make_timing(line, found[1], found[3],
                    with_cases(fmt::format(R"((?<![\w.,]){}{}{}\b)", k_group, gap, unit))));
  }
  for (const Strings& found :
       search_all(line, fmt::format(R"((\w*?(?:\b|_)(?<!\d )({}))[)\]"']*[:=] *{})",
                                    k_unit_of_speed, k_printed_number))) {
    timings.push_back(
        make_timing(line, found[3], found[2], with_cases(found[1] + R"(\W+)" + k_group)));
  }
}

void add_from_row(const std::string& header, const std::string& row,
                  std::vector<PrintedTiming>& timings) {
  const char separator = header[header.find_first_of("|,\t")];
  const Strings headings = split(header, separator);
  const Strings cells = transformed(split(row, separator), trim);
  const auto skipping = [&](size_t columns) {
    return fmt::format(R"((?:[^{0}\n]*[{0}]){{{1}}}[ `"]*)", separator, columns);
  };
  const auto name = std::ranges::find_if(
      cells, [](const std::string& cell) { return !search(cell, R"(\A\W*[A-Za-z_])").empty(); });
  for (size_t column = 0; column < std::min(headings.size(), cells.size()); ++column) {
    const Strings unit = search(headings[column], R"((?<![A-Za-z]))" + k_unit_of_speed);
    if (!unit.empty() && !search(cells[column], R"(\A\d[\d.,eE+-]*\z)").empty()) {
      const std::string named = name == cells.end()
                                    ? "(?<case>)"
                                    : fmt::format(R"((?={}(?<case>[^{}`"\n]*)))",
                                                  skipping(name - cells.begin()), separator);
      timings.push_back(make_timing(row, cells[column], unit[0],
                                    {fmt::format("^{}{}{}", named, skipping(column), k_group)}));
    }
  }
}

}  // namespace

std::vector<PrintedTiming> find_timings(const std::string& output) {
  std::vector<PrintedTiming> timings;
  std::string header;
  for (const std::string& line : split(replace_all(without_colours(output), "\r", "\n"), '\n')) {
    if (line.size() > k_max_line_bytes) {
      continue;
    }
    if (search(line, R"((?<!\w)\d)").empty()) {
      const bool is_header = !search(line, R"([|,\t])").empty() && !search(line, "[a-z]").empty();
      header = is_header ? line : header;
      continue;
    }
    add_from_line(line, timings);
    if (!header.empty()) {
      add_from_row(header, line, timings);
    }
  }
  return timings;
}

}  // namespace ablab
