#include "pipeline/watched_files.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "pipeline/inputs.hpp"

namespace ablab {

WatchedFiles::WatchedFiles(const PreparedExperiment& prepared, const Cache& cache) {
  std::vector<fs::path> files = argument_files(prepared.experiment);
  for (const PreparedEntry& entry : prepared.entries) {
    append(files, entry.benchmark->findings().model_files);
    for (const PreparedArm& arm : entry.benchmark->findings().arms) {
      for (const auto& tier : arm.loaded_files) {
        for (const auto& file : tier.second) {
          files.push_back(file.second);
          m_loaded.insert(file.second);
        }
      }
    }
  }
  for (const fs::path& file : files) {
    if (!is_inside(file, cache.root())) {
      m_stamps[file] = file_stamp(file);
    }
  }
}

void WatchedFiles::check_after(const PairPlan& plan) {
  std::erase_if(m_stamps, [&](const auto& watched) {
    const auto& [file, stamp] = watched;
    if (file_stamp(file) == stamp) {
      return false;
    }
    if (plan.is_first && !(m_loaded.contains(file) && find_program(file.string()))) {
      return true;
    }
    throw Refusal(
        fmt::format("{} changed while it was being measured. The samples from before are kept. "
                    "Put it back and add --resume, or start again.",
                    file.string()));
  });
}

}  // namespace ablab
