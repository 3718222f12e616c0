#include <fmt/format.h>

#include <cmath>

#include "report/content.hpp"

namespace ablab {

std::map<std::string, Estimate> quality_figures(const Quality& quality) {
  const auto figure = [](const Measured& measured, const auto& convert) {
    return Estimate{.delta = convert(measured.value),
                    .interval = Interval{convert(measured.value - measured.half_width),
                                         convert(measured.value + measured.half_width)}};
  };
  const auto positive = [](double value) { return std::max(value, 0.0); };
  return {
      {"baseline_perplexity", figure(quality.baseline_perplexity, positive)},
      {"perplexity", figure(quality.perplexity, positive)},
      {"perplexity_change", figure(quality.log_ratio, [](double log) { return std::expm1(log); })},
      {"kl_divergence", figure(quality.kl_divergence, positive)},
      {"same_top_token",
       figure(quality.same_top_token, [](double share) { return std::clamp(share, 0.0, 1.0); })}};
}

Table quality_table(const Run& run) {
  Table table{{{"Text predicted by"},
               {"Perplexity", Align::right, Fold::upper},
               {"Change (95% range)", Align::right, Fold::upper},
               {"KL divergence", Align::right, Fold::lower},
               {"Same top token", Align::right, Fold::lower}}};
  for (const Quality& quality : run.quality) {
    const auto figures = quality_figures(quality);
    const auto ranged = [&](const char* name, const char* number, const char* unit) {
      const Estimate& figure = figures.at(name);
      const auto text = [&](double value) {
        return fmt::format(fmt::runtime(number), *unit == '%' ? 100 * value : value);
      };
      return fmt::format("{}{} ({} to {})", text(*figure.delta), unit, text(figure.interval->low),
                         text(figure.interval->high));
    };
    const Cell& cell = run.cells[quality.cell];
    const Strings name{cell.tier == k_only_tier ? "" : cell.tier, cell.model, parameters_text(cell),
                       run.arms.size() > 2 ? "in " + run.arms[quality.arm].name : ""};
    table.rows.push_back({join(split_words(join(name, " ")), " "),
                          fmt::format("{:.4f} → {:.4f}", quality.baseline_perplexity.value,
                                      quality.perplexity.value),
                          ranged("perplexity_change", "{:+.2f}", "%"),
                          ranged("kl_divergence", "{:.5f}", ""),
                          ranged("same_top_token", "{:.1f}", "%")});
  }
  return table;
}

}  // namespace ablab
