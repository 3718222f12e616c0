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

/// After so many, a part that only the other arm varies is its fault, as of a race.
constexpr size_t k_pairs_to_blame_variation = 12;
/// Beyond this, the output is compared only as a whole.
constexpr size_t k_split_bytes = 16384;
/// Four digits agree.
constexpr double k_max_rounding_error = 1e-8;
constexpr double k_mismatch = std::numeric_limits<double>::infinity();
constexpr const char* k_whole_output = "";
constexpr const char* k_timing = "<timing>";

/// Speeds are meant to differ, and may be steady within an arm.
std::string without_timings(const std::string& line, const std::vector<double>& metrics) {
  std::string rest;
  size_t done = 0;
  for (const Capture& number : find_captures(line, R"((\d(?:[\d.,:]*\d)?(?:[eE][-+]?\d+)?))")) {
    const auto figure = parse_figure(line.substr(number.start, number.end - number.start));
    const std::string unit = unit_at_start(line.substr(number.end, 40));
    if (number.start >= done &&
        ((figure && contains(metrics, figure->value)) || is_a_unit_of_speed(unit))) {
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
  const std::string& text = launch.output.value();
  const size_t cut =
      text.size() <= k_split_bytes ? text.size() : text.rfind('\n', k_split_bytes) + 1;
  const std::vector<double> metrics(launch.values.begin(),
                                    launch.values.begin() + std::ssize(launch.notations));
  Parts parts;
  Strings all{text.substr(cut)};
  std::map<std::string, size_t> occurrences;
  for (const std::string& printed : split(std::string_view(text).substr(0, cut), '\n')) {
    const std::string& line = all.emplace_back(without_timings(printed, metrics));
    const std::string shape = replace_pattern(line, k_word_with_digits, "#");
    const std::string key = fmt::format("{}\n{}", shape, ++occurrences[shape]);
    const std::string shown = printable(line.substr(0, 120));
    // A timing's label says nothing of the work.
    if (!has_text(line, k_timing) && !trim(line).empty()) {
      parts[key] = {"", shown};
    }
    size_t position = 0;
    for (const Strings& word : search_all(line, k_word_with_digits)) {
      parts[fmt::format("{}\n{}", key, ++position)] = {word[0], shown};
    }
  }
  if (!parts.empty() || cut < text.size()) {
    parts[k_whole_output] = {hash_parts(all)};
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
                    fmt::format("'{}' became '{}'", part.line, found->second.line)};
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
    return {.remark = "the arms run different commands"};
  }
  if (!has_enough_pairs()) {
    return {.remark = "too few launches show what is stable in the output"};
  }
  const auto is_stable = [&](const Parts::value_type& part) {
    return part.second.repeats == m_pairs;
  };
  if (std::ranges::none_of(m_parts[0], is_stable) &&
      std::ranges::none_of(m_parts[arm], is_stable)) {
    return {.remark = "the command prints nothing stable besides its timings"};
  }
  auto worst = compare(0, arm);
  if (const auto reverse = compare(arm, 0); reverse.first > worst.first) {
    worst = reverse;
  }
  const auto whole = [&](size_t index) {
    const auto found = m_parts[index].find(k_whole_output);
    return found != m_parts[index].end() && is_stable(*found) ? found->second.text : "";
  };
  if (worst.first == 0 && !whole(0).empty() && !whole(arm).empty() && whole(0) != whole(arm)) {
    worst = {k_mismatch, "it differs in the order of its lines, or after its start"};
  }
  OutputCheck result = judge_error(rule, worst.first, [] { return k_max_rounding_error; });
  result.remark = worst.second;
  result.must_agree = is_required;
  return result;
}

}  // namespace ablab
