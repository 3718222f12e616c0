#pragma once

#include "exec/process.hpp"

namespace ablab {

/// Runs the commands of a benchmark, and lets what they start in the background live as long as
/// this object does.
class Daemons {
public:
  /// Among commands with the same `name`, only the background processes of the first and the latest
  /// are kept. Otherwise a command that leaves some in every launch would fill the machine.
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
