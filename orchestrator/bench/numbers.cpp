#include "bench/numbers.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/units.hpp"
#include "bench/json_output.hpp"

namespace ablab {
namespace {

/// How many bytes around a regex's capture are searched for the rest of a number, or for its unit.
constexpr size_t k_reach = 40;

bool is_digit_at(const std::string& text, size_t place) {
  return place < text.size() && std::isdigit(static_cast<unsigned char>(text[place])) != 0;
}

/// Whether text[start, end), which contains the capture, is several fields and not one number.
bool is_a_list(const std::string& text, const Capture& capture, size_t start, size_t end) {
  const std::string more =
      text.substr(start, capture.start - start) + text.substr(capture.end, end - capture.end);
  const std::string before =
      text.substr(start - std::min<size_t>(start, 1), std::min<size_t>(start, 1));
  if (start < capture.start && !search(more, "[,: ]").empty() && !search(before, R"(\w)").empty()) {
    return true;
  }
  const bool is_in_the_regex = start >= capture.match_start && end <= capture.match_end;
  const bool has_more_commas = before == "," || !search(text.substr(end, 2), R"(\A,\S)").empty();
  return (has_text(more, ",") && (is_in_the_regex || has_more_commas)) ||
         (is_in_the_regex && search(more, R"([^\d ])").empty() && has_text(more, " "));
}

/// If the regex captured only part of a number, returns the whole number. Capturing the 1 of
/// "1e+06", or the 2.5 of "1m2.5s", could make a slowdown look like a speed-up.
std::optional<std::string> longer_figure(const std::string& text, const Capture& capture,
                                         double value) {
  for (size_t start = capture.start - std::min(capture.start, k_reach); start <= capture.start;
       ++start) {
    const bool is_a_fraction =
        text[start] == '.' &&
        search(text.substr(start - std::min<size_t>(start, 1), 2), R"([\w.]\.)").empty();
    if (start < capture.start && !is_a_fraction &&
        (!is_digit_at(text, start) || is_digit_at(text, start - 1))) {
      continue;
    }
    for (size_t end = std::min(capture.end + k_reach, text.size()); end >= capture.end; --end) {
      if (end > capture.end && (!is_digit_at(text, end - 1) || is_digit_at(text, end))) {
        continue;
      }
      const std::string longer = text.substr(start, end - start);
      const bool ends_in_seconds = !search(text.substr(end, 4), R"(\A ?s(ec|\b))").empty();
      auto figure = parse_figure(longer);
      figure = !figure && ends_in_seconds ? parse_figure(longer + "s") : figure;
      if (figure && figure->value != value && !is_a_list(text, capture, start, end)) {
        return longer;
      }
    }
  }
  return std::nullopt;
}

using FindFigure = std::function<std::optional<PrintedFigure>(const std::string& text)>;

/// Searches stdout, then stderr. Throws BadOutput, with the text `absence`, if neither matches.
PrintedFigure find_figure(const ProcessResult& finished, const FindFigure& find,
                          const std::string& absence) {
  std::optional<PrintedFigure> figure = find(without_colours(finished.out));
  const bool is_on_stdout = figure.has_value();
  figure = is_on_stdout ? figure : find(without_colours(finished.err));
  // If the output was truncated, the missing part may hold the match that counts.
  if (is_on_stdout ? finished.out_is_cut
                   : finished.err_is_cut || (!figure && finished.out_is_cut)) {
    throw_too_much_output();
  }
  return figure ? *figure : throw BadOutput(absence);
}

PrintedFigure read_by_regex(const Metric& metric, const ProcessResult& finished,
                            const std::string& owner, Warnings& warnings) {
  const auto find = [&](const std::string& text) -> std::optional<PrintedFigure> {
    const std::vector<Capture> captures = find_captures(text, metric.regex);
    if (captures.empty()) {
      return std::nullopt;
    }
    if (captures.size() > 1 && !metric.match) {
      add_unique(warnings,
                 {"several-matches",
                  fmt::format("The regex of {} matches more than once, and the first match "
                              "counts. If those are progress lines, give it 'match: last'; "
                              "otherwise 'match: first'.",
                              owner)});
    }
    return read_capture(text, metric.match == Match::last ? captures.back() : captures[0], owner);
  };
  return find_figure(
      finished, find,
      fmt::format("nothing in its output matches '{}', the regex of {}", metric.regex, owner));
}

std::string name_of_item(const Json& item) {
  for (const char* key : {"fullname", "name", "id", "benchmark", "command", "label", "title"}) {
    if (item.contains(key) && item[key].is_string()) {
      return item[key];
    }
  }
  return {};
}

/// Adjusts each index in `path`, as arms may list their items in different orders. For example, if
/// `names` maps /results/0 to "sort", the 0 becomes the index of "sort" in this output.
Json::json_pointer follow_names(const Json& root, const std::string& path, ItemNames& names) {
  Json::json_pointer pointer;
  std::string prefix;
  for (std::string step : split(path.substr(1), '/')) {
    prefix += "/" + step;
    // Do not match by name in a list of one item, as that item may be named after its arm.
    if (root.contains(pointer) && root[pointer].is_array() && root[pointer].size() > 1 &&
        is_digits(step) && step.size() < 10) {
      const Strings items = transformed(root[pointer], name_of_item);
      const size_t index = std::stoul(step);
      const std::string own = index < items.size() ? items[index] : "";
      const std::string& name = own.empty() && !names.contains(prefix)
                                    ? own
                                    : names.try_emplace(prefix, own).first->second;
      if (name != own && std::ranges::count(items, name) != 1) {
        throw AmbiguousFigure(printable(fmt::format(
            "the index in {} stands for '{}' in another launch, and no single item here has that "
            "name. Make both sides run that case",
            prefix, name)));
      }
      step = std::to_string(name == own ? index : std::ranges::find(items, name) - items.begin());
    }
    pointer /= Json::json_pointer("/" + step);
  }
  return pointer;
}

std::optional<PrintedFigure> figure_at_path(const Metric& metric, const std::string& text,
                                            ItemNames& names) {
  using nlohmann::json;
  std::optional<PrintedFigure> figure;
  for (const json& value : find_json(text)) {
    if (figure && metric.match != Match::last) {
      break;
    }
    const json::json_pointer pointer = follow_names(value, metric.json, names);
    if (!value.contains(pointer)) {
      continue;
    }
    const json& found = value[pointer];
    figure = parse_figure(found.is_string() ? found.get<std::string>() : found.dump());
    const json& parent = value[pointer.parent_pointer()];
    for (const char* key : {"unit", "units", "time_unit"}) {
      if (figure && figure->notation.unit.empty() && parent.contains(key) &&
          parent[key].is_string()) {
        figure->notation.unit = unit_at_start(parent[key]);
      }
    }
  }
  return figure;
}

}  // namespace

PrintedFigure read_capture(const std::string& text, const Capture& capture,
                           const std::string& owner) {
  const std::string taken = text.substr(capture.start, capture.end - capture.start);
  auto figure = parse_figure(taken);
  if (!figure) {
    throw AmbiguousFigure(
        fmt::format("{} read '{}', which is no number", owner, printable(taken.substr(0, 200))));
  }
  if (const auto longer = longer_figure(text, capture, figure->value)) {
    throw AmbiguousFigure(
        fmt::format("the regex of {} takes only '{}' of the number '{}'. Put all of it in the "
                    "group, as ([0-9.,:eE+-]+) does; if those are two numbers, match the other "
                    "outside the group",
                    owner, taken, printable(*longer)));
  }
  if (figure->notation.unit.empty()) {
    figure->notation.unit = unit_at_start(text.substr(capture.end, k_reach));
  }
  if (const size_t lead = std::min(capture.start, k_reach);
      !is_a_unit_of_speed(figure->notation.unit)) {
    const std::string labelled = unit_at_end(text.substr(capture.start - lead, lead));
    figure->notation.unit = labelled.empty() ? figure->notation.unit : labelled;
  }
  if (figure->notation.unit.empty()) {
    figure->notation.unit = unit_in_header(std::string_view(text).substr(0, capture.start));
  }
  return *figure;
}

void throw_too_much_output() {
  throw AmbiguousFigure(fmt::format(
      "it prints more than the {} that ablab searches for a figure. Make it print less, or "
      "print the figure on the other stream",
      format_size(k_max_searched_bytes)));
}

double read_number(const std::string& regex, const ProcessResult& finished,
                   const std::string& owner) {
  Warnings unused;
  return read_by_regex({.regex = regex}, finished, owner, unused).value;
}

PrintedFigure read_metric(const Metric& metric, const ProcessResult& finished, ItemNames& names,
                          Warnings& warnings) {
  const std::string owner = fmt::format("metric '{}'", metric.name);
  const auto at_path = [&](const std::string& text) { return figure_at_path(metric, text, names); };
  return metric.json.empty()
             ? read_by_regex(metric, finished, owner, warnings)
             : find_figure(finished, at_path,
                           fmt::format("no JSON in its output has a number at {}, the path of {}",
                                       metric.json, owner));
}

}  // namespace ablab
