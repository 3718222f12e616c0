#include <fmt/format.h>

#include "benchmarks/benchmarks.hpp"
#include "support/simulation.hpp"

namespace ablab::test {

void benchmark_verdicts(size_t tables, const std::string& word) {
  const std::vector<std::pair<std::string, Scenario>> scenarios{
      {"Gaussian, sd 1%", {}},
      {"Gaussian, sd 0.5%", {.sd = 0.005}},
      {"Gaussian, sd 10%", {.sd = 0.1}},
      {"sd 0.3% to 3%", {.sd_range = 10}},
      {"sd 0.5%, one cell 2%", {.sd = 0.005, .outlier_sd = 4}},
      {"one cell, sd 1%", {.cells = 1}},
      {"effect 1%, sd 1%", {.effect = 0.01}},
      {"effect 2%, sd 0.3% to 3%", {.effect = 0.02, .sd_range = 10}},
      {"effect 5%, sd 0.5%", {.sd = 0.005, .effect = 0.05, .launch_s = 3}},
      {"effect 2%, one cell", {.effect = -0.02, .cells = 1}},
      {"effect 20%, replay", {.noise = Noise::replay, .effect = -0.2}},
      {"effect 20%, replay, auto", {.noise = Noise::replay, .effect = -0.2, .turns_noise = 0.1}},
      {"heavy tails, sd 10%", {.noise = Noise::heavy_tails, .sd = 0.1}},
      {"drift, sd 3%", {.noise = Noise::drift, .sd = 0.03}},
      {"replay", {.noise = Noise::replay}},
      {"replay, auto", {.noise = Noise::replay, .turns_noise = 0.1}},
      {"rounded to 8%, sd 0.3%", {.sd = 0.003, .resolution = 0.08}},
      {"effect 4%, rounded to 8%", {.sd = 0.003, .effect = 0.04, .resolution = 0.08}},
      {"effect 3%, 0.1 s", {.effect = 0.03, .launch_s = 0.1}},
      {"the same, 1 in 10 is 2x", {.effect = 0.03, .launch_s = 0.1, .bad_launches = 0.1}},
      {"effect 2%, sd 1%", {.effect = 0.02}},
      {"effect 2%, replay, auto", {.noise = Noise::replay, .effect = 0.02, .turns_noise = 0.1}},
      {"layouts of sd 0.5%", {.layout_sd = 0.005}},
      {"layouts of sd 2%", {.layout_sd = 0.02}},
      {"layouts of sd 10%", {.layout_sd = 0.1}},
      {"effect 5%, layouts of 2%", {.effect = 0.05, .layout_sd = 0.02}},
      {"turns that lie by 30%", {.noise = Noise::replay, .turns_noise = 0.1, .turns_bias = 0.3}},
      {"turns that lie by 15%", {.noise = Noise::replay, .turns_noise = 0.1, .turns_bias = 0.15}},
      {"the same, for each pause", pausing_costs(0.15, false)},
      {"2% for each pause", pausing_costs(0.02, false)},
      {"lockstep", pausing_costs(0, true)},
      {"lockstep, pauses 0.25%", pausing_costs(0.0025, true)},
      {"lockstep, pauses 0.5%", pausing_costs(0.005, true)},
      {"lockstep, pauses 1%", pausing_costs(0.01, true)},
      {"lockstep, pauses 2%", pausing_costs(0.02, true)},
      {"lockstep, pauses 15%", pausing_costs(0.15, true)},
      {"all at once", all_hazards(0)},
      {"effect 5%, all at once", all_hazards(0.05)},
      {"4 pairs a cell, sd 30%", {.sd = 0.3, .budget_s = 160}},
      {"effect 2x, 4 pairs, sd 5%", {.sd = 0.05, .effect = 1, .budget_s = 120}}};
  const auto percent = [](size_t part, size_t whole) {
    return 100.0 * static_cast<double>(part) / static_cast<double>(whole);
  };
  fmt::print("{:26}{:>18}{:>13}{:>14}{:>12}{:>11}{:>14}{:>10}\n", "16 cells", "false verdict",
             "all covered", "cells better", "cells same", "fell back", "median pairs", "19 in 20");
  for (const auto& [name, scenario] : scenarios) {
    if (!has_text(name, word)) {
      continue;
    }
    const Tally tally = simulate(scenario, tables);
    fmt::print("{:26}{:17.1f}%{:12.1f}%{:13.2f}%{:11.2f}%{:10.2f}%{:14}{:10.0f}\n", name,
               percent(tally.with_a_false_verdict, tables), percent(tally.covered, tables),
               percent(tally.better, tally.cells), percent(tally.same, tally.cells),
               percent(tally.fell_back, tally.cells), tally.median_pairs, tally.most_pairs);
  }
}

}  // namespace ablab::test
