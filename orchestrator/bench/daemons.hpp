#pragma once

#include "exec/process.hpp"

namespace ablab {

/// Runs a benchmark's commands, and keeps their background processes alive until it is destroyed.
class Daemons {
public:
  /// If the same `name` is run many times, only the first and the latest run keep their background
  /// processes. Otherwise the processes would pile up with every launch.
  ProcessResult run_and_keep(Command command, const Strings& name) {
    command.keeps_leftovers = true;
    ProcessResult finished = run(command);
    if (finished.leftovers) {
      auto& kept = m_kept[name];
      kept.resize(std::min<size_t>(kept.size(), 1));
      kept.push_back(finished.leftovers);
    }
    return finished;
  }

  bool has_program_in(const fs::path& folder) const {
    return std::ranges::any_of(m_kept, [&](const auto& entry) {
      return entry.second[0]->has_program_in(fs::canonical(folder));
    });
  }

private:
  std::map<Strings, std::vector<std::shared_ptr<Leftovers>>> m_kept;
};

}  // namespace ablab
