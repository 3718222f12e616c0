#include "bench/benchmark.hpp"

#include <fmt/format.h>

namespace ablab {

void PreparedBenchmark::set_cells(std::vector<Cell> cells, const std::string& no_turns) {
  for (Cell& cell : cells) {
    cell.no_turns = no_turns;
  }
  m_findings.cells = std::move(cells);
}

Strings declared_settings(const Strings& arguments, const ArmSpec& arm) {
  Strings settings = arguments;
  for (const auto& [name, value] : arm.env) {
    settings.push_back(fmt::format("environment {}={}", name, value));
  }
  return settings;
}

bool loads_file(const std::vector<PreparedArm>& arms, const std::string& pattern) {
  Strings names;
  for (const PreparedArm& arm : arms) {
    for (const auto& tier : arm.loaded_files) {
      for (const auto& file : tier.second) {
        names.push_back(file.second.filename().string());
      }
    }
  }
  return !search(join(names, "\n"), pattern).empty();
}

ProcessResult run_probe(const BenchmarkSetup& setup, Command command, double timeout_s) {
  command.timeout_s = timeout_s;
  ProcessResult finished = run(command);
  append_file(setup.log, transcript(command, finished));
  return finished;
}

}  // namespace ablab
