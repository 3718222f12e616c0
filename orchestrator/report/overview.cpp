// Several results side by side.
#include <fmt/format.h>

#include "base/units.hpp"
#include "record/names.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

std::string machine_name(const Machine& machine) {
  return fmt::format("{}, {}", machine.cpu, count_of(machine.cpus, "CPU"));
}

/// The row's name with all its parts. A part that is constant within this run is still needed, to
/// tell the row from those of other results.
Strings full_name(const Run& run, const Row& row) {
  const Cell& cell = run.cells[row.cell];
  return {cell.tier == k_only_tier ? "" : cell.tier,
          cell.model,
          cell.test,
          parameters_text(cell),
          run.metrics[row.metric].name,
          run.arms[row.arm].name};
}

std::string cell_text(const Result& result, const Row& row) {
  if (!result.run.corrections.empty()) {
    return result.run.corrections.back().superseded_by.empty() ? "retracted" : "superseded";
  }
  if (result.analysis.status == Status::invalid) {
    return "invalid";
  }
  return row.estimate.delta
             ? fmt::format("{} {} {}", format_change(*row.estimate.delta),
                           interval_text(row.estimate), verdict_text(result.run, row))
             : "-";
}

}  // namespace

Table overview_table(std::span<const Result> results) {
  Table table{{{"CPU backend"}, {"Model"}, {"Test"}, {"Parameters"}, {"Metric"}, {"Side"}}, {}};
  const size_t names = table.columns.size();
  std::map<Strings, size_t> lines;
  for (size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    const std::string& device = result.run.arms.at(0).device;
    table.columns.push_back({fmt::format(
        "{}: {}", index + 1, device.empty() ? machine_name(result.run.machine) : device)});
    for (const Row& row : speed_rows(result.run, result.analysis)) {
      const auto [line, is_new] = lines.try_emplace(full_name(result.run, row), table.rows.size());
      if (is_new) {
        table.rows.push_back(line->first);
        table.rows.back().resize(names + results.size(), "-");
      }
      table.rows[line->second][names + index] = cell_text(result, row);
    }
  }
  return without_empty_columns(table);
}

Strings overview_notes(std::span<const Result> results) {
  Strings machines;
  std::vector<Strings> subjects;
  Strings notes;
  for (const Result& result : results) {
    const Run& run = result.run;
    add_unique(machines, fmt::format("{}, {}, Linux {}", machine_name(run.machine),
                                     format_size(run.machine.memory_bytes), run.machine.kernel));
    add_unique(subjects, arm_lines(run));
    notes.push_back(fmt::format("{} is {}.", notes.size() + 1, run.id));
  }
  notes.push_back(fmt::format(
      "Each change is between the sides of one result. {}",
      machines.size() > 1
          ? fmt::format("A change across machines is refused: it would measure the machines ({}), "
                        "and not the change.",
                        list_some(machines, 4))
          : "A change across results is refused: their launches were not paired, so it would "
            "measure the machine's drift."));
  if (subjects.size() > 1) {
    notes.emplace_back("These results do not all compare the same things.");
  }
  return notes;
}

}  // namespace ablab
