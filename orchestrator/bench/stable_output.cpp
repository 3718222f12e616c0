#include "bench/stable_output.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/hash.hpp"
#include "base/units.hpp"
#include "bench/figures.hpp"
#include "bench/inspection.hpp"

namespace ablab {
namespace {

/// After this many pairs, a line or word that is steady in one arm and varies in the other counts
/// as a difference, since a race would cause that.
constexpr size_t k_pairs_to_blame_variation = 12;
/// So many lines at either end are split into parts. The rest, and any long line, counts as a
/// whole.
constexpr size_t k_split_lines = 400;
constexpr size_t k_max_split_bytes = 1000;
/// Four digits agree.
constexpr double k_max_rounding_error = 1e-8;
constexpr double k_mismatch = std::numeric_limits<double>::infinity();
constexpr const char* k_whole_output = "";
constexpr const char* k_middle = "\n";
constexpr const char* k_timing = "<timing>";

/// Speeds are meant to differ, and may be steady within an arm.
std::string without_timings(const std::string& line, const std::vector<double>& metrics) {
  std::vector<std::pair<Capture, double>> numbers;
  std::optional<double> metric;
  for (const Capture& number : find_captures(line, R"((\d(?:[\d.,:]*\d)?(?:[eE][-+]?\d+)?))")) {
    const auto figure = parse_figure(line.substr(number.start, number.end - number.start));
    numbers.emplace_back(number, figure ? figure->value : 0);
    metric = contains(metrics, numbers.back().second) ? numbers.back().second : metric;
  }
  std::string rest;
  size_t done = 0;
  for (const auto& [number, value] : numbers) {
    // Decimals of a metric's size on its line are its minimum, median and the like.
    const bool is_a_statistic = metric && value > *metric / 4 && value < *metric * 4 &&
                                has_text(line.substr(number.start, number.end - number.start), ".");
    if (contains(metrics, value) || is_a_statistic ||
        is_a_unit_of_speed(unit_at_start(line.substr(number.end, 40)))) {
      rest += line.substr(done, number.start - done) + k_timing;
      done = number.end;
    }
  }
  // The unit may be scaled too.
  return replace_pattern(rest + line.substr(done), R"((?<=<timing>) ?[^\s\d,;=:]{1,8}(?![\w=:]))",
                         "");
}

/// Whole numbers are counts and checksums, and are never close.
double error_between(const std::string& expected, const std::string& got) {
  const auto a = parse_number(expected);
  const auto b = parse_number(got);
  if (!a || !b || !has_text(expected + got, ".")) {
    return k_mismatch;
  }
  return *a == *b ? 0 : std::pow((*a - *b) / std::max(std::abs(*a), std::abs(*b)), 2);
}

}  // namespace

StableOutput::Parts StableOutput::parts_of(const Launch& launch) {
  constexpr const char* k_word_with_digits =
      R"((?:[-+]?\d+\.\d*(?:[eE][-+]?\d+)?|-?[A-Za-z]*\d\w*))";
  const Strings lines = split(launch.output.value(), '\n');
  const std::vector<double> metrics(launch.values.begin(),
                                    launch.values.begin() + std::ssize(launch.notations));
  Parts parts;
  Strings all;
  Strings middle;
  std::map<std::string, size_t> occurrences;
  for (size_t index = 0; index < lines.size(); ++index) {
    if (std::min(index, lines.size() - 1 - index) >= k_split_lines ||
        lines[index].size() > k_max_split_bytes) {
      middle.push_back(lines[index]);
      continue;
    }
    const std::string& line = all.emplace_back(without_timings(lines[index], metrics));
    const std::string shape = replace_pattern(line, k_word_with_digits, "#");
    const std::string key = fmt::format("{}\n{}", shape, ++occurrences[shape]);
    const std::string shown = printable(line.substr(0, 120));
    if (!trim(line).empty()) {
      parts[key] = {.line = shown, .is_label = has_text(line, k_timing) || shape != line};
    }
    size_t position = 0;
    for (const Strings& word : search_all(line, k_word_with_digits)) {
      parts[fmt::format("{}\n{}", key, ++position)] = {word[0], shown};
    }
  }
  parts[k_whole_output] = {.text = hash_parts(all), .is_label = true};
  if (!middle.empty()) {
    parts[k_middle] = {hash_parts(middle), "a long line, or one far from both ends"};
  }
  return parts;
}

void StableOutput::add(Pair& pair) {
  // A first launch may print what no other does.
  const bool counts = pair.kind != PairKind::warm_up && pair.launches[0].output;
  m_parts.resize(pair.launches.size());
  for (size_t arm = 0; counts && arm < pair.launches.size(); ++arm) {
    const Parts parts = parts_of(pair.launches[arm]);
    if (m_pairs == 0) {
      m_parts[arm] = parts;
    }
    for (auto& [key, part] : m_parts[arm]) {
      part.repeats += parts.contains(key) && parts.at(key).text == part.text ? 1 : 0;
    }
  }
  m_pairs += counts ? 1 : 0;
  for (Launch& launch : pair.launches) {
    launch.output.reset();
  }
}

std::pair<double, std::string> StableOutput::compare(size_t one, size_t other) const {
  std::pair<double, std::string> worst;
  for (const auto& [key, part] : m_parts[one]) {
    const auto found = m_parts[other].find(key);
    std::pair<double, std::string> difference;
    if (key == k_whole_output || part.repeats < m_pairs) {
      continue;
    }
    if (found == m_parts[other].end()) {
      difference = {k_mismatch, fmt::format("only {} prints '{}'",
                                            one == 0 ? "the baseline" : "the arm", part.line)};
    } else if (found->second.repeats == m_pairs && found->second.text != part.text) {
      difference = {error_between(part.text, found->second.text),
                    key == k_middle
                        ? part.line
                        : fmt::format("'{}' became '{}'", part.line, found->second.line)};
    } else if (found->second.repeats < m_pairs && one == 0 &&
               m_pairs >= k_pairs_to_blame_variation) {
      difference = {k_mismatch,
                    fmt::format("'{}' varies from launch to launch", found->second.line)};
    }
    worst = difference.first > worst.first ? difference : worst;
  }
  return worst;
}

OutputCheck StableOutput::check(const std::string& rule, const Cell& cell, size_t arm) const {
  const bool is_required = must_agree(rule, cell, arm);
  if (!is_required && rule != "any") {
    return {.remark = "the commands differ"};
  }
  if (!has_enough_pairs()) {
    return {.remark = "too few launches show what is stable in the output"};
  }
  const auto is_stable = [&](const Parts::value_type& part) {
    return part.second.repeats == m_pairs;
  };
  auto worst = compare(0, arm);
  if (const auto reverse = compare(arm, 0); reverse.first > worst.first) {
    worst = reverse;
  }
  const auto whole = [&](size_t index) {
    const auto found = m_parts[index].find(k_whole_output);
    return found != m_parts[index].end() && is_stable(*found) ? found->second.text : "";
  };
  if (worst.first == 0 && !whole(0).empty() && !whole(arm).empty() && whole(0) != whole(arm)) {
    worst = {k_mismatch, "it differs in the order of its lines"};
  }
  const auto shows_work = [&](const Parts::value_type& part) {
    return is_stable(part) && !part.second.is_label;
  };
  if (worst.first == 0 && std::ranges::none_of(m_parts[0], shows_work)) {
    return {.remark = "the command prints nothing stable besides its timings"};
  }
  if (const auto middle = m_parts[0].find(k_middle);
      worst.first == 0 && middle != m_parts[0].end() && !is_stable(*middle)) {
    return {.remark = "the bulk of the output varies from launch to launch"};
  }
  OutputCheck result = judge_error(rule, worst.first, [] { return k_max_rounding_error; });
  result.remark = worst.second;
  result.must_agree = is_required;
  return result;
}

}  // namespace ablab
