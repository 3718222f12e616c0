#include "audit/figures.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/units.hpp"
#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

/// A sign, digits that may be grouped by commas, and a fraction. The hyphen in 5-10 is not a sign.
constexpr const char* k_number =
    R"((?<![\w.,/#@])([-+]?)(\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:\.(\d{1,15}))?(?![.,]?\d))";

std::string plain(std::string text) {
  for (const auto& [typed, ascii] : {std::pair("−", "-"),
                                     {"–", "-"},
                                     {"×", "x"},
                                     {"\u00a0", " "},
                                     {"\u202f", " "},
                                     {"&nbsp;", " "}}) {
    text = replace_all(std::move(text), typed, ascii);
  }
  for (const auto& [pattern, replacement] :
       {std::pair(R"([*`\\]|</?[a-z]{1,8}>|\b_+|_+\b)", ""),
        {R"((width|height)(=["']?|: ?)[\d.]+%|(?<![\w.])\dx(?= [A-Z]))", ""},
        // Drop the spread in "54.8 ± 0.3 t/s", or the unit would be read as belonging to 0.3.
        {R"((\d)\s*(?:±|\+/-)\s*[\d.]+(?![\d.]*\s*%))", "$1"},
        {R"((?<!\w)x(\d+\.\d+)|(\d) times(?= (faster|slower|as fast|the speed)))", "$1$2x"}}) {
    text = replace_pattern(text, pattern, replacement);
  }
  return text;
}

Figure figure_from(const Strings& match, Quantity quantity) {
  const std::string digits =
      fmt::format("{}{}.{}0", match[1], replace_all(match[2], ",", ""), match[3]);
  return {quantity, trim(match[0]), parse_number(digits).value(),
          0.5 * std::pow(10, -static_cast<double>(match[3].size())), !match[1].empty()};
}

}  // namespace

bool Figure::matches(double stored) const {
  const double compared = is_signed ? stored : std::abs(stored);
  const auto fits = [&](double factor) {
    return std::abs(compared - value * factor) <= rounding * factor * (1 + 1e-9);
  };
  return fits(1) || fits(decimal_factor);
}

std::vector<Figure> find_figures(const std::string& text, const Strings& units) {
  std::string rates = R"((?:tk?|toks?|tokens?)(?: ?/ ?s(?:ec(?:ond)?)?| per sec(?:ond)?)|tps)";
  for (const std::string& unit : units) {
    rates += "|" + literal_pattern(unit);
  }
  const std::string unit = fmt::format(
      R"((?:\s?(%|percent\b)|\s?([KMG])(i?)B(?![\w/])|(x)(?!\w)|([kK](?= ))?\s?(?i:{})(?!\w)))",
      rates);
  // Give the unit to both ends of a range, as in "5-10%".
  const std::string spelt_out = replace_pattern(
      plain(text), fmt::format(R"((\d)(?:-| to )([\d.,]{{1,20}})({}))", unit), "$1$3 $2$3");
  std::vector<Figure> figures;
  for (const Strings& match : search_all(spelt_out, k_number + unit)) {
    Figure figure =
        figure_from(match, match[4].empty() ? Quantity::throughput : Quantity::percentage);
    figure.quantity = match[7].empty() ? figure.quantity : Quantity::ratio;
    figure.value *= match[8].empty() ? 1 : 1000;
    figure.rounding *= match[8].empty() ? 1 : 1000;
    if (!match[5].empty()) {
      const auto steps = static_cast<double>(std::string_view("KMG").find(match[5]) + 1);
      figure.quantity = Quantity::memory;
      figure.value *= std::pow(1024, steps - 2);
      figure.rounding *= std::pow(1024, steps - 2);
      figure.decimal_factor = match[6].empty() ? std::pow(1000.0 / 1024, steps) : 1;
    }
    figures.push_back(figure);
  }
  return figures;
}

std::vector<Figure> find_numbers(const std::string& text, Quantity quantity) {
  std::vector<Figure> figures;
  for (const Strings& match :
       search_all(plain(text), fmt::format(R"((?<!\w-){}(?=x?(?!\w)))", k_number))) {
    figures.push_back(figure_from(match, quantity));
  }
  return figures;
}

std::multimap<Quantity, double> figures_of(const Run& run, const Row& row) {
  std::multimap<Quantity, double> figures;
  const bool is_memory = run.metrics[row.metric].unit == "MiB";
  for (const auto& level : {row.baseline, row.value}) {
    if (level) {
      figures.emplace(is_memory ? Quantity::memory : Quantity::throughput, *level);
    }
  }
  std::vector<double> deltas;
  if (row.estimate.delta) {
    deltas.push_back(*row.estimate.delta);
    // Add the inverse change too, since "15% slower" and "18% faster" can describe the same result.
    figures.emplace(Quantity::percentage, 100 * (1 / (1 + deltas[0]) - 1));
  }
  for (const auto& share : {row.acceptance, row.baseline_acceptance}) {
    if (share) {
      figures.emplace(Quantity::percentage, 100 * *share);
    }
  }
  if (row.estimate.interval) {
    append(deltas, {row.estimate.interval->low, row.estimate.interval->high});
  }
  for (const double delta : deltas) {
    figures.insert({{Quantity::percentage, 100 * delta},
                    {Quantity::ratio, 1 + delta},
                    {Quantity::ratio, 1 / (1 + delta)}});
  }
  return figures;
}

Strings circumstances_of(const Result& result) {
  Strings lines = conditions_section(result.run, result.analysis).lines;
  std::ranges::transform(result.analysis.warnings, std::back_inserter(lines), &Warning::message);
  return lines;
}

void FigurePool::insert(Quantity quantity, double value) {
  m_signs_by_size[quantity].emplace(std::abs(value), value < 0);
}

void FigurePool::add(const Result& result) {
  for (const Row& row : result.analysis.rows) {
    for (const auto& [quantity, value] : figures_of(result.run, row)) {
      insert(quantity, value);
    }
  }
  for (const Model& model : result.run.models) {
    insert(Quantity::memory, static_cast<double>(model.bytes) / k_mebibyte);
  }
  // A document may quote any figure that the text report prints, so add those figures too.
  std::string report =
      replace_pattern(render_text({&result, 1}, {.is_verbose = true}), R"(\n +)", " ");
  for (const std::string& line : circumstances_of(result)) {
    report = replace_all(std::move(report), printable(line), "");
  }
  add_text(report);
}

void FigurePool::add_text(const std::string& text) {
  for (const Figure& figure : find_figures(text, {})) {
    insert(figure.quantity, figure.value);
  }
}

bool FigurePool::has(const Figure& figure) const {
  const auto sizes = m_signs_by_size.find(figure.quantity);
  if (sizes == m_signs_by_size.end()) {
    return false;
  }
  const double half_width = figure.rounding * 1.01;
  return std::any_of(
      sizes->second.lower_bound((std::abs(figure.value) - half_width) * figure.decimal_factor),
      sizes->second.upper_bound(std::abs(figure.value) + half_width),
      [&](const auto& one) { return figure.matches(one.second ? -one.first : one.first); });
}

}  // namespace ablab
