#include <fmt/format.h>

#include "analysis/predictions.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "jobs/plan.hpp"
#include "record/json.hpp"
#include "report/content.hpp"

namespace ablab::cli {
namespace {

/// Every cell takes at least one warm-up pair and `min_pairs` measured pairs.
size_t fewest_launches(const Run& run) {
  return run.cells.size() * run.arms.size() * (run.measure.min_pairs + 1);
}

std::string predictions_in(const Run& run, size_t cell) {
  Strings texts;
  for (size_t arm = 1; arm < run.arms.size(); ++arm) {
    if (const auto index = prediction_for(run, cell, arm)) {
      add_unique(texts, prediction_text(run.predictions[*index]));
    }
  }
  return join(texts, ", ");
}

Table cell_table(const Run& run) {
  Table table{{{"tier"},
               {"model"},
               {"test"},
               {"threads", Align::right},
               {"parameters"},
               {"prediction"},
               {"features"}},
              {}};
  for (size_t index = 0; index < run.cells.size(); ++index) {
    const Cell& cell = run.cells[index];
    table.rows.push_back(
        {cell.tier, cell.model, cell.test, cell.threads > 0 ? std::to_string(cell.threads) : "",
         settings_text(cell.params), predictions_in(run, index),
         join(std::ranges::find(run.tiers, cell.tier, &Tier::name)->features, " ")});
  }
  return without_empty_columns(table);
}

std::string plan_text(const Plan& plan) {
  const Run& run = plan.run;
  std::string text =
      printable(run.name + (run.upstream.empty() ? "" : ", from " + run.upstream)) + "\n";
  const Strings arms = arm_lines(run);
  for (size_t arm = 0; arm < arms.size(); ++arm) {
    const size_t sources = plan.sources_to_compile[arm];
    text += fmt::format(
        "  {}; {}\n", printable(arms[arm]),
        sources == 0 ? "nothing to build" : count_of(sources, "source") + " to compile or reuse");
  }
  std::vector<Section> sections{pins_section(run), {"", caveats(run)}};
  append(sections, isolation_sections(run, 0));
  for (const Section& section : sections) {
    for (const std::string& line : section.lines) {
      text += fmt::format("  {}\n", printable(line));
    }
  }
  text += "\n" + render_aligned(cell_table(run)) + "\n";
  for (const Tier& tier : run.tiers) {
    text +=
        tier.skipped.empty() ? "" : fmt::format("CPU backend {}: {}.\n", tier.name, tier.skipped);
  }
  return text + fmt::format("{}: at least {} launches, and at most {} of measuring.\n",
                            count_of(run.cells.size(), "case"), fewest_launches(run),
                            format_duration(run.measure.budget_s));
}

std::string plan_json(const Plan& plan) {
  const Run& run = plan.run;
  Json json{{"format", k_format_version},
            {"name", run.name},
            {"arms", run.arms},
            {"pins", run.pins},
            {"reproducible", run.is_reproducible()},
            {"tiers", run.tiers},
            {"fewest_launches", fewest_launches(run)},
            {"measure", run.measure},
            {"build_differences", run.build_differences},
            {"warnings", run.warnings}};
  for (size_t arm = 0; arm < run.arms.size(); ++arm) {
    json["arms"][arm]["sources_to_compile"] = plan.sources_to_compile[arm];
  }
  for (const Cell& cell : run.cells) {
    json["cells"].push_back(cell_json(cell));
  }
  return dump(json, 2);
}

}  // namespace

int plan_command(const Arguments& arguments, Terminal& terminal) {
  Experiment experiment = load_experiment(arguments, terminal);
  settle_sandbox(experiment, arguments);
  Cache cache;
  const Plan plan = plan_experiment(experiment, {working_folder(arguments), cache, terminal});
  terminal.print(arguments.format == "json" ? plan_json(plan) : plan_text(plan));
  return k_finished;
}

}  // namespace ablab::cli
