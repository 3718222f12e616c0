#include "bench/figures.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/units.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_figure_bytes = 400;
constexpr size_t k_max_rows_in_table = 1000;

std::optional<PrintedFigure> parse_plain(const std::string& text, const std::string& decimal_mark) {
  const auto value = parse_number(text);
  const Strings parts = search(text, R"(\A[-+]?\d*(?:\.(\d*))?(?:[eE]([-+]?\d{1,3}))?\z)");
  if (!value || parts.empty()) {
    return std::nullopt;
  }
  const double exponent = parse_number(parts[2]).value_or(0) - static_cast<double>(parts[1].size());
  return PrintedFigure{*value, {std::pow(10, exponent), "", decimal_mark}};
}

std::optional<PrintedFigure> parse_decimal(const std::string& text) {
  if (auto plain = parse_plain(text, has_text(text, ".") ? "." : "")) {
    return plain;
  }
  // Turn other thousands separators into plain spaces: underscores, straight and curly apostrophes,
  // and no-break or thin spaces.
  const std::string spaced = replace_pattern(text, R"([_']|\xc2\xa0|\xe2\x80[\x89\xaf\x99])", " ");
  const Strings parts = search(
      spaced,
      R"(\A([-+]?[1-9]\d{0,2}(?=([,. ]))(?:(?:,\d\d)*,\d{3}|(?:\2\d{3})+))(?:(?!\2)([.,])(\d+))?\z)");
  if (!parts.empty()) {
    const std::string implied = parts[2] == "," ? "." : (parts[2] == "." ? "," : "");
    return parse_plain(replace_all(parts[1], parts[2], "") + "." + parts[4],
                       parts[3].empty() ? implied : parts[3]);
  }
  return has_text(text, ".") ? std::nullopt : parse_plain(replace_all(text, ",", "."), ",");
}

std::optional<PrintedFigure> parse_clock(const std::string& text) {
  Strings parts = search(text, R"(\A(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)\z)");
  // Reject "1 min 30", where "min" may label the 30. "1 min 30 s" and "1m30" are durations.
  if (parts.empty() && search(text, R"(\d (h|m|min) ?[\d.,]+\z)").empty()) {
    parts = search(text, R"(\A(?=\d+ ?(?:h|m|min) ?\d)(?:(\d+) ?h ?)?(?:(\d+) ?m(?:in)? ?)?)"
                         R"((?:(\d\d?(?:[.,]\d+)?) ?(?:s|sec)?)?\z)");
  }
  if (parts.empty()) {
    return std::nullopt;
  }
  PrintedFigure figure =
      parse_plain(replace_all(parts[3], ",", "."), "").value_or(PrintedFigure{0, {60}});
  figure.value +=
      3600 * parse_number(parts[1]).value_or(0) + 60 * parse_number(parts[2]).value_or(0);
  figure.notation.unit = "s";
  return figure;
}

std::optional<double> seconds_in(const std::string& word) {
  static const std::vector<std::pair<const char*, double>> k_units{
      {"ps|pico(s|sec|second)?", 1e-12},
      {"ns|nsec|nano(sec|second)?", 1e-9},
      {"us|usec|micro(sec|second)?", 1e-6},
      {"ms|msec|milli(sec|second)?", 1e-3},
      {"s|sec|second", 1},
      {"m|min|minute", 60},
      {"h|hr|hour", 3600}};
  for (const auto& [names, seconds] : k_units) {
    // Case is ignored, except that "M" means mega and not minutes.
    if (word != "M" && !search(lower(word), fmt::format(R"(\A({})s?\z)", names)).empty()) {
      return seconds;
    }
  }
  return std::nullopt;
}

/// How many of `to` make one `from`, for units without a slash.
std::optional<double> simple_conversion(const std::string& from, const std::string& to) {
  if (from == to) {
    return 1;
  }
  if (seconds_in(from) && seconds_in(to)) {
    return *seconds_in(from) / *seconds_in(to);
  }
  const Strings parts = search(
      from + " " + to, R"(\A([kKMGT]i?|[mun](?=[JWVA]))?(\S*) ([kKMGT]i?|[mun](?=[JWVA]))?\2\z)");
  if (parts.empty()) {
    return std::nullopt;
  }
  const auto scale = [&](const std::string& prefix) -> std::optional<double> {
    if (prefix.empty()) {
      return 1;
    }
    const double power =
        static_cast<double>(std::string_view("num KMGT").find(prefix[0] == 'k' ? 'K' : prefix[0])) -
        3;
    // "MB" may be 1,000 or 1,024 kB, depending on the program, so it is not converted.
    if (prefix.size() == 1 && lower(parts[2]).starts_with('b')) {
      return std::nullopt;
    }
    return std::pow(prefix.size() == 2 ? 1024 : 1000, power);
  };
  return scale(parts[1]) && scale(parts[3]) ? std::optional(*scale(parts[1]) / *scale(parts[3]))
                                            : std::nullopt;
}

std::optional<double> conversion(const std::string& from, const std::string& to) {
  const Strings one = search(from, R"(\A([^/]*)/?(.*))");
  const Strings other = search(to, R"(\A([^/]*)/?(.*))");
  const auto above = simple_conversion(one[1], other[1]);
  const auto below = simple_conversion(one[2], other[2]);
  return above && below ? std::optional(*above / *below) : std::nullopt;
}

/// Replaces the micro sign with "u", and no-break spaces with plain ones.
std::string plain_letters(const std::string& text) {
  return replace_all(replace_pattern(text, R"(\xc2\xb5|\xce\xbc)", "u"), "\u00a0", " ");
}

}  // namespace

bool is_a_unit(const std::string& word) {
  return seconds_in(word) || !search(word, R"(/|\A(%|[kKMGT]?i?[Bb]|[kKMGT])\z)").empty();
}

std::optional<PrintedFigure> parse_figure(const std::string& text) {
  const std::string whole = replace_pattern(trim(text), R"([.,]\z)", "");
  if (whole.size() > k_max_figure_bytes) {
    return std::nullopt;
  }
  if (auto clock = parse_clock(whole)) {
    return clock;
  }
  const Strings parts = search(whole, R"(\A(.*\d)(\D*)\z)");
  auto figure = parts.empty() ? std::nullopt : parse_decimal(parts[1]);
  if (!figure || (!parts[2].empty() && unit_at_start(parts[2]).empty())) {
    return std::nullopt;
  }
  figure->notation.unit = unit_at_start(parts[2]);
  return figure;
}

std::string unit_at_start(const std::string& text) {
  const std::string plain = plain_letters(text);
  // Before the unit, skip trailing zeros (".00"), a spread ("+/- 3") and a table's border.
  const Strings word =
      search(plain, R"(\A[.,]?0*(?:[eE][-+]?0+)?([ \t|(\[]*))"
                    R"((?:(?:\+/?-|\xc2\xb1) *[\d.,]+[ \t|)\[]*)?)"
                    R"((%|[A-Za-z]*(?:/[A-Za-z]+)+|[A-Za-z]+)(?![\w=/])(:? *\d(?![\d.,]* ?s))?)");
  // In "mean 81 min 75", "min" is the label of 75, not the unit of 81.
  const bool is_a_label =
      !word.empty() && !word[1].empty() && !word[3].empty() && lower(word[2]) == "min";
  return word.empty() || is_a_label ? "" : word[2];
}

std::string unit_at_end(const std::string& text) {
  const Strings word =
      search(plain_letters(text), R"((?:[(\[]([A-Za-z/]+)[)\]]|_([a-z]+))["' \t:=|]*\z)");
  const std::string unit = word.empty() ? "" : word[1] + word[2];
  return unit != "min" && is_a_unit(unit) ? unit : "";
}

std::string unit_in_header(std::string_view above) {
  // A header is the nearest line above that has words and no number.
  for (size_t lines = 0; lines < k_max_rows_in_table && above.rfind('\n') != std::string_view::npos;
       ++lines) {
    above = above.substr(0, above.rfind('\n'));
    const std::string line(above.substr(above.rfind('\n') + 1, k_max_figure_bytes));
    if (search(line, R"((?<![\w.])\d+(?![\w%]))").empty() && !search(line, "[A-Za-z]").empty()) {
      // A header such as "(time in us)" gives one unit for the whole table. Without that, each
      // column may have its own unit, so collect them all.
      Strings units;
      for (const Strings& unit :
           search_all(plain_letters(line), R"([(\[](?:(time )?in )?([A-Za-z/]+)[)\]])")) {
        if (!unit[1].empty()) {
          return unit[2];
        }
        if (is_a_unit(unit[2])) {
          add_unique(units, unit[2]);
        }
      }
      return join(units, " and ");
    }
  }
  return {};
}

PrintedFigure as_reading(PrintedFigure figure, const std::string& metric, const std::string& unit) {
  if (figure.value < 0) {
    throw AmbiguousFigure(
        fmt::format("metric '{}' read '{}', and a ratio needs zero or more", metric, figure.value));
  }
  if (Notation& notation = figure.notation; figure.value == 0) {
    // A count of zero is exact, but a time of zero has only been rounded down.
    const bool is_count = (notation.resolution == 0 || notation.resolution == 1) &&
                          !is_a_unit_of_speed(notation.unit) && !is_a_unit_of_speed(unit);
    notation.resolution = is_count ? 0 : 1;
    figure.value = k_zero_reading;
  }
  return figure;
}

bool is_a_unit_of_speed(const std::string& unit) {
  return !unit.empty() && (std::ranges::any_of(split(unit, '/'),
                                               [](const std::string& word) {
                                                 return seconds_in(word).has_value();
                                               }) ||
                           !search(lower(unit), R"((flops|fps|bps|hz|cycles|ticks)\z)").empty());
}

void align_figure(PrintedFigure& figure, const Notation& earlier, const std::string& metric) {
  Notation& own = figure.notation;
  if (const auto factor = conversion(own.unit, earlier.unit)) {
    figure.value *= is_zero_reading(figure.value) ? 1 : *factor;
    own.resolution *= *factor;
    own.unit = earlier.unit;
  } else if (is_a_unit(own.unit) || is_a_unit(earlier.unit) ||
             has_text(own.unit + earlier.unit, " and ")) {
    throw AmbiguousFigure(fmt::format(
        "metric '{}' was printed in '{}' and in '{}', and ablab cannot convert one unit to the "
        "other. Make the program keep to one",
        metric, earlier.unit, own.unit));
  }
  if (own.decimal_mark.empty()) {
    own.decimal_mark = earlier.decimal_mark;
  } else if (!earlier.decimal_mark.empty() && own.decimal_mark != earlier.decimal_mark) {
    throw AmbiguousFigure(
        fmt::format("in metric '{}', a comma could separate thousands or decimals. Make the "
                    "program print plain numbers, as with LC_ALL: C in bench.env",
                    metric));
  }
}

void align_figures(Pair& pair, const CellSamples& earlier, const std::vector<Metric>& metrics) {
  // All earlier pairs already use the same units, so looking at the latest pair is enough.
  const Pair* latest = nullptr;
  earlier.for_each_pair([&](const Pair& one) {
    latest = latest == nullptr || one.start_s >= latest->start_s ? &one : latest;
  });
  for (size_t index = 0; index < pair.launches[0].notations.size(); ++index) {
    if (pair.launches[0].values[index] == 0) {
      continue;
    }
    Notation known = pair.launches[0].notations[index];
    if (latest != nullptr && index < latest->launches.back().notations.size() &&
        latest->launches.back().values[index] > 0) {
      known = latest->launches.back().notations[index];
    } else if (!known.unit.empty() && !metrics[index].unit.empty() &&
               conversion(known.unit, metrics[index].unit)) {
      known.unit = metrics[index].unit;
    }
    for (Launch& launch : pair.launches) {
      PrintedFigure figure{launch.values[index], launch.notations[index]};
      align_figure(figure, known, metrics[index].name);
      launch.values[index] = figure.value;
      known = launch.notations[index] = figure.notation;
    }
  }
}

}  // namespace ablab
